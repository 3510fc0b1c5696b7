# Hardens the Release build, which is the one in the image and the package. Other builds are left
# alone: fortified calls hide from the sanitizers and from static analysis.
if(NOT CMAKE_BUILD_TYPE MATCHES "^[Rr]elease$" OR LAKESYNC_SANITIZE)
  return()
endif()

include(CheckCSourceCompiles)
include(CheckPIESupported)

check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now,-z,noexecstack)

# Level 3 also checks sizes that are known only at run time. Before GCC 12 it draws a warning.
set(CMAKE_REQUIRED_FLAGS "-O2 -Werror -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3")
check_c_source_compiles("#include <string.h>\nint main(void) { return 0; }" HAVE_FORTIFY_3)
unset(CMAKE_REQUIRED_FLAGS)
add_compile_options(-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=$<IF:$<BOOL:${HAVE_FORTIFY_3}>,3,2>)
