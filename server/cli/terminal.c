#include "lakesync/cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A control character, a line or paragraph separator, or a change of writing direction. */
static bool needs_escape(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

const char *terminal_escape(struct arena *arena, const char *text)
{
    size_t room = strlen(text_or(text, "")) + 1;
    char *valid = arena_alloc(arena, room);
    text_store(valid, room, text_or(text, ""));
    struct buffer out = {.arena = arena};
    for (const char *at = valid; *at;) {
        uint32_t code = 0;
        size_t size = utf8_decode(at, &code);
        if (needs_escape(code))
            buffer_format(&out, "\\u%04x", code);
        else
            buffer_add(&out, at, size);
        at += size;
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

const char *terminal_json_line(struct arena *arena, const cJSON *value)
{
    return text_format(arena, "%s\n", terminal_escape(arena, json_print(arena, value)));
}

bool terminal_print_result(const char *text)
{
    if (fputs(text, stdout) != EOF && fflush(stdout) != EOF)
        return true;
    perror("lakesync: cannot print the result");
    return false;
}
