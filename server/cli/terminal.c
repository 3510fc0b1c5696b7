#include "lakesync/cli/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The size of the control, line break or change of direction at `at`; 0 for any other character. */
static size_t read_control(const unsigned char *at, unsigned *out_code)
{
    *out_code = at[0];
    if (at[0] < 0x20 || at[0] == 0x7f)
        return 1;
    *out_code = at[1];
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    if (at[0] != 0xe2)
        return 0;
    unsigned code = 0x2000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    *out_code = code;
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ? 3 : 0;
}

const char *terminal_escape(struct arena *arena, const char *text)
{
    size_t room = strlen(text_or(text, "")) + 1;
    char *valid = arena_alloc(arena, room);
    text_store(valid, room, text_or(text, ""));
    struct buffer out = {.arena = arena};
    for (const char *at = valid; *at;) {
        unsigned code = 0;
        size_t size = read_control((const unsigned char *)at, &code);
        if (size > 0)
            buffer_format(&out, "\\u%04x", code);
        else
            buffer_add(&out, at, 1);
        at += size > 0 ? size : 1;
    }
    return buffer_text(&out);
}

bool terminal_is_live(int fd)
{
    return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}

bool terminal_has_color(int fd)
{
    return terminal_is_live(fd) && text_is_empty(getenv("NO_COLOR"));
}
