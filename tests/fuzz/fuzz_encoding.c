/* Base64, percent-encoding, GUIDs and UTF-8. */
#include "driver.h"
#include "lakesync/base/encoding.h"
#include "lakesync/base/id.h"

static void assert_decodes_to(struct arena *arena, const char *text, struct bytes expected)
{
    struct bytes bytes;
    assert(base64_decode(arena, text, &bytes));
    assert(bytes.size == expected.size && memcmp(bytes.data, expected.data, bytes.size) == 0);
}

void fuzz(struct arena *arena, char *input, size_t size)
{
    struct bytes bytes = {(const unsigned char *)input, size};
    assert_decodes_to(arena, base64_encode(arena, bytes), bytes);
    assert_decodes_to(arena, base64url_encode(arena, bytes), bytes);
    if (base64_decode(arena, input, &bytes))
        assert(bytes.size == strcspn(input, "=") * 3 / 4);

    assert(text_equal(url_decode(arena, url_encode(arena, input)), input));
    const char *decoded = url_decode(arena, input);
    assert(!decoded || strlen(decoded) <= size);

    const char *guid = guid_normalize(arena, input);
    assert(!guid || guid_is_valid(guid));

    char stored[16];
    text_store(stored, sizeof stored, input);
    assert_utf8(stored);
    assert_utf8(text_clip(arena, input, size / 2));
}
