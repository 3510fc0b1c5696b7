# A project of its own, since the whole service must be built by clang with libFuzzer's coverage.
# scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER clang CACHE STRING "A compiler that has libFuzzer")
project(lakesync_fuzz LANGUAGES C)

set(LAKESYNC_SANITIZE fuzzer-no-link,address,undefined CACHE STRING "Sanitizers")
get_filename_component(root ../.. ABSOLUTE)
add_subdirectory(${root} service EXCLUDE_FROM_ALL)

# The targets are compiled as the service is.
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
  get_directory_property(value DIRECTORY ${root} ${property})
  set_directory_properties(PROPERTIES ${property} "${value}")
endforeach()
add_compile_options(-Wno-missing-field-initializers)

add_library(driver OBJECT driver.c)
target_link_libraries(driver PUBLIC cli)
target_link_options(driver INTERFACE -fsanitize=fuzzer)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE driver)
endforeach()
