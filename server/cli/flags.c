#include "lakesync/cli/flags.h"

#include <string.h>

bool flags_take(struct arena *arena, struct texts *arguments, const char *flag, bool is_switch,
                struct texts *out_values, struct error *err)
{
    *out_values = (struct texts){0};
    size_t kept = 0;
    for (size_t i = 0; i < arguments->count; i++) {
        const char *argument = arguments->items[i];
        const char *rest = text_starts_with(argument, flag) ? argument + strlen(flag) : NULL;
        if (text_starts_with(rest, "="))
            LIST_ADD(arena, out_values, rest + 1);
        else if (!text_equal(rest, ""))
            arguments->items[kept++] = argument;
        else if (is_switch)
            LIST_ADD(arena, out_values, "true");
        else if (++i < arguments->count && !text_starts_with(arguments->items[i], "--"))
            LIST_ADD(arena, out_values, arguments->items[i]);
        else
            return FAIL(err, ERROR_INVALID_REQUEST, "%s needs a value", flag);
    }
    arguments->count = kept;
    return true;
}

bool flags_take_switch(struct arena *arena, struct texts *arguments, const char *flag, bool *out,
                       struct error *err)
{
    struct texts values;
    if (!flags_take(arena, arguments, flag, true, &values, err))
        return false;
    *out = values.count > 0;
    EACH(value, &values)
        if (!text_equal(*value, "true"))
            return FAIL(err, ERROR_INVALID_REQUEST, "%s takes no value", flag);
    return true;
}

bool flags_check_rest(const struct texts *arguments, size_t operands_max, struct error *err)
{
    EACH(argument, arguments)
        if (text_starts_with(*argument, "-"))
            return FAIL(err, ERROR_INVALID_REQUEST, "unknown flag %.*s",
                        (int)strcspn(*argument, "="), *argument);
    return arguments->count <= operands_max ||
           FAIL(err, ERROR_INVALID_REQUEST, "unexpected argument \"%s\"",
                arguments->items[operands_max]);
}
