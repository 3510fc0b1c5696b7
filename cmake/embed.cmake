# embed_folder(TARGET FOLDER): builds the text files of a folder into a target, as the table `assets`
# of lakesync/handlers/assets.h. @PROJECT_VERSION@ in them is replaced.
function(embed_folder target folder)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
       ${folder}/*)
  foreach(name ${names})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(REPLACE "@PROJECT_VERSION@" ${PROJECT_VERSION} text "${text}")
    string(HEX "${text}" bytes)
    string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" bytes "${bytes}")
    string(APPEND rows "{\"${name}\", (const char[]){\n${bytes}0}},\n")
  endforeach()

  set(source ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "lakesync/handlers/assets.h"
const struct asset assets[] = {
@rows@{0}};
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
