/* One line on standard error for each event, as JSON or as text. Values are always escaped. */
#pragma once
#include "lakesync/base/common.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_OFF };
enum log_format { LOG_AUTO, LOG_TEXT, LOG_JSON };

extern const char *const log_level_names[];
extern const char *const log_format_names[];

/* Call it before any thread starts. LOG_AUTO is text on a terminal and JSON elsewhere. */
void log_configure(enum log_level level, enum log_format format);
bool log_is_on(enum log_level level);

/* LOG(LOG_INFO, "job ended", "job_id", id, "status", status). Empty values are left out. */
#define LOG(level, ...) \
    (log_is_on(level) ? log_write(level, (const char *const[]){__VA_ARGS__, NULL}) : (void)0)

/* For LOG: the message, then names and values in turn, up to a NULL name. */
void log_write(enum log_level level, const char *const *strings);
