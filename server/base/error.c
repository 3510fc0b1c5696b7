#include "lakesync/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "lakesync/base/text.h"

#define AS_ROW(name, code, status, hint) [name] = {code, status, hint},
static const struct {
    const char *name;
    int status;
    const char *hint;
} codes[] = {[ERROR_NONE] = {"", 200, ""}, ERROR_CODES(AS_ROW)};

void error_format(struct error *err, enum error_code code, const char *format, ...)
{
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    *err = (struct error){.code = code, .hint = codes[code].hint};
    text_store(err->message, sizeof err->message, message);
}

void error_prefix(struct error *err, const char *format, ...)
{
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    char joined[2 * sizeof err->message + 2];
    (void)snprintf(joined, sizeof joined, "%s: %s", context, err->message);
    text_store(err->message, sizeof err->message, joined);
}

const char *error_code_name(enum error_code code)
{
    return codes[code].name;
}

int error_code_status(enum error_code code)
{
    return codes[code].status;
}

bool error_pace_behind(struct error *err, int64_t began_at_ms, int64_t now_ms)
{
    enum { WAIT_MIN_MS = 20, WAIT_MAX_MS = 5000 };
    err->fault = FAULT_PACED;
    err->retry_at_ms = now_ms + clamp_i64((now_ms - began_at_ms) / 2, WAIT_MIN_MS, WAIT_MAX_MS);
    return false;
}
