# embed_file(TARGET NAME FILE [TEMPLATE]): builds a file into a target, as
#
#   const char NAME[];       its bytes, and then a NUL
#   const size_t NAME_size;  their number, without the NUL
#
# With TEMPLATE, each @VARIABLE@ in the file is first replaced by that CMake variable.
function(embed_file target name file)
  cmake_parse_arguments(PARSE_ARGV 3 option TEMPLATE "" "")
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name})
  # Either way CMake runs again when the file changes.
  if(option_TEMPLATE)
    configure_file(${file} ${copy} @ONLY)
  else()
    configure_file(${file} ${copy} COPYONLY)
  endif()

  file(READ ${copy} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${copy}.c @ONLY CONTENT [[
#include <stddef.h>
const char @name@[] = {
@bytes@0};
const size_t @name@_size = sizeof @name@ - 1;
]])
  target_sources(${target} PRIVATE ${copy}.c)
endfunction()
