#include "lakesync/alerts/sections.h"
#include "lakesync/base/time.h"
#include "unit/unit.h"

static const char *repeat(struct arena *arena, const char *text, int times)
{
    struct buffer out = {.arena = arena};
    for (int i = 0; i < times; i++)
        buffer_add_text(&out, text);
    return out.data;
}

/* `text` is every name, cause and fix. */
static struct message failing(struct arena *arena, int count, const char *code, const char *text)
{
    struct message message = {.counts[HEALTH_FAILING] = count, .at_ms = DAY_MS};
    struct message_endpoint endpoint = {
        {"w", .name = text, .sql_endpoint_id = "e", .workspace_name = text},
        .state = HEALTH_FAILING,
        .since_ms = DAY_MS + HOUR_MS,
        .error = {code, text, text},
        .table_count = 12,
    };
    for (int i = 0; i < MESSAGE_TABLES_MAX; i++)
        LIST_ADD(arena, &endpoint.tables, (struct message_table){text, {code, text}});
    for (int i = 0; i < count && i < MESSAGE_ENDPOINTS_MAX; i++)
        LIST_ADD(arena, &message, endpoint);
    return message;
}

static const cJSON *parse(struct arena *arena, const char *body)
{
    const cJSON *parsed = json_parse(arena, body, strlen(body), &(struct error){0});
    assert_non_null(parsed);
    return parsed;
}

static void check_slack(const cJSON *body)
{
    assert_in_range(cJSON_GetArraySize(json_get(body, "blocks")), 2, 50);
    JSON_EACH(block, json_get(body, "blocks")) {
        const cJSON *object = json_get(block, "text");
        const char *text = json_text(object, "text");
        assert_in_range(utf8_length(text), 1,
                        text_equal(json_text(block, "type"), "header") ? 150 : 3000);
        if (text_equal(json_text(object, "type"), "plain_text"))
            assert_null(strpbrk(text, "<>\n"));
        else
            assert_true(text_starts_with(text, "<https://app.fabric.microsoft.com/groups/w/"));
    }
    assert_null(strpbrk(json_text(body, "text"), "<>\n"));
    assert_contains(json_text(json_get(json_first(json_get(body, "blocks")), "text"), "text"),
                    " failing");
}

static void every_format_keeps_its_limits_and_names_stay_text(void **state)
{
    struct arena *arena = *state;
    const char *texts[] = {"x", repeat(arena, "<!channel>&\n", 100), repeat(arena, "\"", 900),
                           repeat(arena, "{{TIME(", 200), repeat(arena, "🏔", 300)};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (int count = 1; count < 1000; count *= 201) {
            struct message message = failing(arena, count, "tables_failed", texts[i]);
            const char *card = message_render(arena, &message, FORMAT_TEAMS);
            parse(arena, card);
            assert_in_range(strlen(card), 1, 20000);
            assert_contains(card, "Fix: ");
            assert_null(strstr(card, "{{TIME("));

            check_slack(parse(arena, message_render(arena, &message, FORMAT_SLACK)));

            const char *body = message_render(arena, &message, FORMAT_WEBHOOK);
            const cJSON *data = json_get(parse(arena, body), "data");
            assert_in_range(strlen(body), 1, 512 * KIB);
            assert_string_equal(json_text(json_first(json_get(data, "endpoints")), "name"),
                                texts[i]);
            assert_int_equal(cJSON_GetArraySize(json_get(data, "endpoints")) +
                                 json_get(data, "endpoints_omitted")->valueint,
                             count);
        }
    }
}

static const char *in_words(struct arena *arena, struct message message, size_t shown)
{
    struct buffer out = {.arena = arena};
    struct sections sections = message_sections(arena, &message, shown);
    EACH(section, &sections) {
        buffer_format(&out, "# %s\n", section->heading);
        EACH(line, &section->lines)
            buffer_format(&out, "%s: %s\n", line->label, line->text);
    }
    return out.data;
}

static void endpoints_on_one_credential_share_a_section(void **state)
{
    assert_string_equal(in_words(*state, failing(*state, 3, "credential_rejected", "x"), 1),
                        "# 3 endpoints are failing\n"
                        "Endpoints: x/x, x/x, x/x\n"
                        "Since: 1970-01-02 01:00 UTC\n"
                        "Cause: x\n"
                        "Fix: x\n");
}

static void endpoints_that_do_not_fit_are_named(void **state)
{
    assert_string_equal(in_words(*state, failing(*state, 3, "tables_failed", "x"), 1),
                        "# 3 endpoints are failing\n"
                        "# x/x is failing\n"
                        "Tables: x, x, x, x, x, x, x, x, x, x and 2 more\n"
                        "Since: 1970-01-02 01:00 UTC\n"
                        "Cause: x: x\n"
                        "Fix: x\n"
                        "# And 2 more\n"
                        "Endpoints: x/x is failing, x/x is failing\n");
}

static void a_long_name_hides_neither_the_lakehouse_nor_its_health(void **state)
{
    struct message message = failing(*state, 1, "tables_failed", repeat(*state, "x", 256));
    message.items->ref.name = "gold";
    for (size_t shown = 0; shown < 2; shown++)
        assert_contains(in_words(*state, message, shown), "x…/gold is failing\n");
}

static void a_recovery_names_the_tables_that_are_only_ignored(void **state)
{
    struct message message = failing(*state, 2, NULL, "x");
    message.items[0].state = message.items[1].state = HEALTH_HEALTHY;
    message.items[0].tables.count = 0;
    assert_contains(in_words(*state, message, 2), "recovered\nIgnored, and still failing: x, ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_format_keeps_its_limits_and_names_stay_text),
        TEST(endpoints_on_one_credential_share_a_section),
        TEST(endpoints_that_do_not_fit_are_named),
        TEST(a_long_name_hides_neither_the_lakehouse_nor_its_health),
        TEST(a_recovery_names_the_tables_that_are_only_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
