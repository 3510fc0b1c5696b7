#include "lakesync/base/log.h"

#include <stdio.h>
#include <unistd.h>

#include "lakesync/base/json.h"
#include "lakesync/base/text.h"
#include "lakesync/base/time.h"

const char *const log_level_names[] = {"debug", "info", "warn", "error", "off", NULL};
const char *const log_format_names[] = {"auto", "text", "json", NULL};

/* Standard error is the process's own, and so is its configuration. */
static enum log_level threshold = LOG_INFO;
static bool as_text;

void log_configure(enum log_level level, enum log_format format)
{
    threshold = level;
    as_text = format == LOG_TEXT || (format == LOG_AUTO && isatty(STDERR_FILENO));
}

bool log_is_on(enum log_level level)
{
    return level >= threshold;
}

static const char *text_line(struct arena *arena, const cJSON *event)
{
    struct buffer line = {.arena = arena};
    int place = 0;
    JSON_EACH(field, event) {
        bool heading = place++ < 3;
        bool bare = heading || text_is_plain(field->valuestring, "-_.:/");
        buffer_format(&line, "%s%s%s%s", place > 1 ? " " : "", heading ? "" : field->string,
                      heading ? "" : "=", bare ? field->valuestring : json_print(arena, field));
    }
    return buffer_text(&line);
}

void log_write(enum log_level level, const char *const *strings)
{
    struct arena *arena = arena_new();
    cJSON *event = json_object(arena);
    json_add_time(event, "time", clock_now_ms(&system_clock));
    json_add_text(event, "level", log_level_names[level]);
    json_add_text(event, "message", strings[0]);
    for (const char *const *field = strings + 1; field[0]; field += 2) {
        char value[2048];
        text_store(value, sizeof value, field[1]);
        if (*value)
            json_add_text(event, field[0], value);
    }
    struct buffer line = {.arena = arena};
    buffer_add_text(&line, as_text ? text_line(arena, event) : json_print(arena, event));
    buffer_add_text(&line, "\n");
    (void)fputs(line.data, stderr);
    arena_free(arena);
}
