cmake_minimum_required(VERSION 3.20)
project(lakesync VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Syncs, checks and watches Microsoft Fabric's SQL analytics endpoints")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(LAKESYNC_TESTS "Build the C tests (needs cmocka)" OFF)
option(LAKESYNC_WERROR "Treat warnings in the source as errors" OFF)
set(LAKESYNC_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Assertions stay on in every build: a crash is recoverable, a wrong verdict is not.
add_compile_options(-Wall -Wextra -UNDEBUG)
add_compile_definitions(_GNU_SOURCE LAKESYNC_VERSION="${PROJECT_VERSION}")
include_directories(include)
if(LAKESYNC_SANITIZE)
  add_compile_options(-fsanitize=${LAKESYNC_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAKESYNC_SANITIZE})
  add_compile_definitions(LAKESYNC_SANITIZED)
endif()
include(cmake/hardening.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cjson REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto>=3)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl>=7.85)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(postgres REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.35)
pkg_check_modules(snappy REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
find_library(unistring_library unistring REQUIRED) # It has no pkg-config file.

set(source_warnings -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers $<$<BOOL:${LAKESYNC_WERROR}>:-Werror>)

# One library per folder. What it links to is what it may include.
function(add_layer folder)
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE ${source_warnings})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_layer(server/base PkgConfig::cjson PkgConfig::crypto PkgConfig::curl Threads::Threads
          PkgConfig::zstd ${unistring_library})
add_layer(server/tables base)
add_layer(server/refresh base tables)
add_layer(server/jobs base tables refresh)
add_layer(server/alerts base tables refresh jobs)
add_layer(server/entra base)
add_layer(server/fabric base tables refresh)
add_layer(server/sql base tables refresh fabric)
add_layer(server/onelake base tables PkgConfig::snappy PkgConfig::zlib PkgConfig::zstd)
add_layer(server/store base tables refresh jobs alerts PkgConfig::postgres PkgConfig::sqlite)
add_layer(server/worker base tables refresh jobs alerts entra fabric sql onelake store)
add_layer(server/http base entra PkgConfig::microhttpd)
add_layer(handlers base tables refresh jobs store http)
add_layer(server/cli worker http handlers)

include(cmake/embed.cmake)
embed_folder(handlers handlers/assets)

add_executable(lakesync server/main.c)
target_compile_options(lakesync PRIVATE ${source_warnings})
target_link_libraries(lakesync PRIVATE cli)
include(cmake/package.cmake)

if(LAKESYNC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
