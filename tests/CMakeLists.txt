pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
add_compile_options(-Wno-unused-parameter -Wno-missing-field-initializers)
include_directories(.)

# unit/LAYER/test_NAME.c becomes the program test_LAYER_NAME, linked with that layer alone.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source ${unit_tests})
  string(REGEX MATCH "([^/]+)/test_([^/]+)\\.c$" match ${source})
  set(name test_${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${CMAKE_MATCH_1} PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
