#include "lakesync/base/id.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "lakesync/base/text.h"

static uint64_t system_next(void *self)
{
    (void)self;
    uint64_t value = 0;
    if (getentropy(&value, sizeof value) != 0)
        abort();
    return value;
}

const struct entropy system_entropy = {.next = system_next};

uint64_t entropy_next(const struct entropy *entropy)
{
    return entropy->next(entropy->self);
}

char *id_new(struct arena *arena, int64_t now_ms, const struct entropy *entropy)
{
    uint64_t time = (uint64_t)now_ms;
    uint64_t high = entropy_next(entropy);
    uint64_t low = entropy_next(entropy);
    return text_format(arena,
                       "%08" PRIx64 "-%04" PRIx64 "-7%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                       time >> 16, time & 0xFFFF, high & 0xFFF, 0x8000 | high >> 50, low >> 16);
}

char *id_new_secret(struct arena *arena, const struct entropy *entropy)
{
    uint64_t high = entropy_next(entropy);
    return text_format(arena, "%016" PRIx64 "%016" PRIx64, high, entropy_next(entropy));
}

bool guid_is_valid(const char *text)
{
    static const char shape[] = "00000000-0000-0000-0000-000000000000";
    if (!text || strlen(text) != strlen(shape))
        return false;
    for (size_t i = 0; shape[i]; i++)
        if (!strchr(shape[i] == '-' ? "-" : "0123456789abcdef", text[i]))
            return false;
    return true;
}

char *guid_normalize(struct arena *arena, const char *text)
{
    char *guid = text_lower(arena, text_trim(arena, text));
    if (text_starts_with(guid, "{") && guid[strlen(guid) - 1] == '}') {
        guid[strlen(guid) - 1] = '\0';
        guid = text_trim(arena, guid + 1);
    }
    return guid_is_valid(guid) ? guid : NULL;
}
