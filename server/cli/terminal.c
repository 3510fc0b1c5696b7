#include "lakesync/cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lakesync/base/time.h"

#define ERASE_LINE "\r\033[K"

/* The size of the character at `at` if it is a control, a line break or a change of direction;
 * else 0. */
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

static size_t columns_of(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void progress_show(struct progress *progress, const char *text)
{
    struct arena *arena = arena_new();
    const char *safe = text_clip(arena, terminal_escape(arena, text), sizeof progress->shown - 1);
    int64_t seconds = (monotonic_ms() - progress->began_at_ms) / SECOND_MS;
    const char *line =
        text_format(arena, "[%" PRId64 ":%02" PRId64 "] %s", seconds / 60, seconds % 60, safe);
    /* A line that wraps could not be erased. No character has more columns than bytes. */
    if (progress->is_live)
        (void)fprintf(stderr, ERASE_LINE "%s",
                      text_clip(arena, line, columns_of(STDERR_FILENO) - 1));
    else if (!text_equal(progress->shown, safe))
        (void)fprintf(stderr, "%s\n", line);
    text_store(progress->shown, sizeof progress->shown, safe);
    arena_free(arena);
}

void progress_clear(const struct progress *progress)
{
    if (progress->is_live)
        (void)fputs(ERASE_LINE, stderr);
}
