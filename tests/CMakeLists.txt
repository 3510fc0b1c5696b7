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
target_link_options(test_base_out_of_memory PRIVATE LINKER:--wrap=malloc)

# The real engine against a virtual Fabric, on one thread in virtual time.
file(GLOB virtual_world_sources CONFIGURE_DEPENDS virtual_time/*.c)
list(FILTER virtual_world_sources EXCLUDE REGEX "/main\\.c$")
add_library(virtual_world OBJECT ${virtual_world_sources})
target_link_libraries(virtual_world PUBLIC worker)
target_link_options(virtual_world INTERFACE LINKER:--wrap=pthread_cond_wait)

add_executable(simulation virtual_time/main.c)
target_link_libraries(simulation PRIVATE virtual_world)
if(LAKESYNC_SANITIZE)
  add_test(NAME simulation COMMAND simulation --seeds 100)
else()
  add_test(NAME simulation COMMAND simulation --seeds 400)
endif()

add_executable(bench_virtual_time bench/virtual_time.c bench/trial.c bench/baselines.c)
target_link_libraries(bench_virtual_time PRIVATE virtual_world)

add_executable(bench_watch_day bench/watch_day.c bench/virtual_threads.c bench/baselines.c)
target_link_libraries(bench_watch_day PRIVATE virtual_world)
target_link_options(bench_watch_day PRIVATE
                    LINKER:--wrap=threads_new,--wrap=threads_submit,--wrap=threads_free)

# For interop/test_checkpoints.py.
add_executable(read_checkpoint interop/read_checkpoint.c)
target_link_libraries(read_checkpoint PRIVATE onelake)

# For interop/test_real_logs.py.
add_executable(read_log interop/read_log.c)
target_link_libraries(read_log PRIVATE onelake)
