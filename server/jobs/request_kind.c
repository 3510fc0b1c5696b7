#include "lakesync/jobs/request_kind.h"

#include "lakesync/base/time.h"

const char *const request_kind_names[] = {"sync", "check", "watch", NULL};

static int64_t duration_ms(const struct member_value *value, int64_t default_seconds)
{
    return (value->text ? value->number : default_seconds) * SECOND_MS;
}

/* The first member that asks for a change in the lakehouse or the endpoint, or NULL. */
static const char *find_write(const struct target_spec *spec)
{
    if (spec->recreate_tables)
        return "recreate_tables";
    if (spec->create_test_tables)
        return "create_test_tables";
    return spec->skip_refresh ? "refresh_metadata" : NULL;
}

bool request_kind_read_spec(enum request_kind kind, const struct members *members,
                            struct target_spec *spec, struct error *err)
{
    const struct member_value *max_lag = &members->of[MEMBER_MAX_LAG_SECONDS];
    const struct member_value *only_changed = &members->of[MEMBER_ONLY_CHANGED];
    if (kind == REQUEST_SYNC && max_lag->text)
        return FAIL(err, ERROR_INVALID_REQUEST,
                    "max_lag_seconds is for a check or a watch; a sync awaits every change");
    if (kind == REQUEST_WATCH && max_lag->text && max_lag->number == 0)
        return FAIL(err, ERROR_INVALID_REQUEST, "a watch's max_lag_seconds must be at least 1");
    if (kind == REQUEST_WATCH && only_changed->text && !only_changed->number)
        return FAIL(err, ERROR_INVALID_REQUEST, "a watch syncs only what has changed");
    spec->max_lag_ms = duration_ms(max_lag, kind == REQUEST_WATCH ? 900 : 0);
    if (kind == REQUEST_CHECK)
        spec->mode = MODE_CHECK;
    else if (kind == REQUEST_WATCH || only_changed->number)
        spec->mode = MODE_ONLY_CHANGED;
    if (spec->mode == MODE_SYNC || !find_write(spec))
        return true;
    return FAIL(err, ERROR_INVALID_REQUEST, "%s cannot go with %s%s", find_write(spec),
                kind == REQUEST_SYNC ? "" : "a ",
                kind == REQUEST_SYNC ? "only_changed" : request_kind_names[kind]);
}

static bool check_watch(const struct sync_request *request, struct error *err)
{
    if (request->callback.style != CALLBACK_NONE) {
        error_format(err, ERROR_INVALID_REQUEST, "a watch takes no callback");
        err->hint = "The service's LAKESYNC_NOTIFY tells you when an endpoint fails or is late.";
        return false;
    }
    bool has_room = request->labels.count < REQUEST_LABELS_MAX;
    EACH(label, &request->labels)
        has_room = has_room && !text_equal(label->name, WATCH_LABEL);
    return has_room || FAIL(err, ERROR_INVALID_REQUEST,
                            "a watch adds the label " WATCH_LABEL " itself, to at most %d others",
                            REQUEST_LABELS_MAX - 1);
}

bool request_kind_read_rest(const struct members *members, struct sync_request *request,
                            struct error *err)
{
    const struct member_value *every = &members->of[MEMBER_EVERY_SECONDS];
    const struct member_value *quiet = &members->of[MEMBER_QUIET_SECONDS];
    const struct member_value *max_delay = &members->of[MEMBER_MAX_DELAY_SECONDS];
    if (request->kind != REQUEST_WATCH)
        return !(every->text || quiet->text || max_delay->text) ||
               FAIL(err, ERROR_INVALID_REQUEST,
                    "every_seconds, quiet_seconds and max_delay_seconds are for PUT /watches/NAME");
    request->schedule = (struct watch_schedule){duration_ms(every, 60), duration_ms(quiet, 30),
                                                duration_ms(max_delay, 300)};
    return check_watch(request, err);
}
