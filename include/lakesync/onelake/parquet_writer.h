/* The one kind of Parquet file that a test table needs. */
#pragma once
#include "lakesync/base/encoding.h"

/* Two required columns, plain and uncompressed: `id`, a 32-bit integer from 1, and `timestamp`, in
 * UTC microseconds, which is the same in every row. */
struct bytes parquet_write(struct arena *arena, int32_t rows, int64_t timestamp_us);
