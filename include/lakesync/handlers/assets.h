/* The files of handlers/assets/, which CMakeLists.txt builds into the binary. */
#pragma once

extern const char asset_openapi[];
