#include "lakesync/cli/sync_progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lakesync/base/time.h"
#include "lakesync/cli/terminal.h"

#define ERASE_LINE "\r\033[K"

static size_t columns_of(int fd)
{
    struct winsize size = {0};
    return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void sync_progress_show(struct sync_progress *progress, const char *text)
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

void sync_progress_clear(const struct sync_progress *progress)
{
    if (progress->is_live)
        (void)fputs(ERASE_LINE, stderr);
}
