/* Times and durations. */
#include "driver.h"

void fuzz(struct arena *arena, char *input, size_t size)
{
    (void)arena, (void)size;
    int64_t ms = 0;
    int64_t again_ms = 0;
    if (time_parse(input, &ms))
        assert(ms > 0 && time_parse(time_format(ms).text, &again_ms) && again_ms == ms);
    if (duration_parse(input, &ms))
        assert(ms >= 0 && ms % SECOND_MS == 0);
}
