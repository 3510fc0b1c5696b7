/* In these bodies a backtick stands for a double quote. */
#include "lakesync/jobs/request.h"
#include "unit/unit.h"

#define GUID "0a1b2c3d-1111-4222-8333-44444444abcd"
#define LOUD_GUID "0A1B2C3D-1111-4222-8333-44444444ABCD"
#define WITH(members) "{`workspace`:`w`,`lakehouse`:`l`," members "}"
#define ONLY_WRITING(members) WITH("`create_test_tables`:true,`refresh_metadata`:false," members)
#define PLAIN "{`workspace`:`w`,`lakehouse`:`l`}"

static char *quoted(struct arena *arena, const char *body)
{
    char *text = text_copy(arena, body);
    for (char *at = strchr(text, '`'); at; at = strchr(at, '`'))
        *at = '"';
    return text;
}

static struct sync_request accepted(struct arena *arena, const char *bytes, size_t size)
{
    struct sync_request request;
    struct error err;
    if (!request_parse(arena, bytes, size, &request, &err))
        fail_msg("%s was refused: %s", bytes, err.message);
    return request;
}

static struct sync_request parsed(struct arena *arena, const char *body)
{
    return accepted(arena, quoted(arena, body), strlen(body));
}

static const char *digest_of(struct arena *arena, const char *body)
{
    struct sync_request request = parsed(arena, body);
    return request_digest(arena, &request);
}

static struct error refusal(struct arena *arena, const char *bytes, size_t size)
{
    struct sync_request request;
    struct error err = {0};
    if (request_parse(arena, bytes, size, &request, &err))
        fail_msg("%s was accepted", bytes);
    return err;
}

static void assert_refused(struct arena *arena, const char *body, enum error_code code,
                           const char *cause)
{
    struct error err = refusal(arena, quoted(arena, body), strlen(body));
    assert_contains(err.message, cause);
    assert_int_equal(err.code, code);
    assert_false(text_is_empty(err.hint));
}

static void every_member_is_read(void **state)
{
    struct sync_request request =
        parsed(*state, "{`workspace`:`" LOUD_GUID "`,`sql_endpoint`:`Gold`,`recreate_tables`:true,"
                       "`tables`:[`a`,`s.B`,`[x.y].[c]]d]`],`ignore_tables`:[`tmp*`],"
                       "`tenant_id`:`T.example`,`timeout_seconds`:60,`labels`:{`run`:`7`},"
                       "`callback_url`:`https://h.example/A`}");

    assert_int_equal(request.targets.count, 1);
    assert_string_equal(
        record_pack(*state, &target_spec_shape, request.targets.items),
        quoted(*state, "{`workspace`:`" GUID "`,`kind`:`sql_endpoint`,`item`:`Gold`,`tables`:["
                       "{`name`:`a`},{`schema`:`s`,`name`:`B`},{`schema`:`x.y`,`name`:`c]d`}],"
                       "`ignore_tables`:[{`name`:`tmp*`}],`recreate_tables`:true}"));
    assert_string_equal(request.tenant_id, "t.example");
    assert_int_equal(request.timeout_ms, 60000);
    assert_string_equal(request.labels.items[0].value, "7");
    assert_string_equal(request.callback.url, "https://h.example/A");
}

/* Each row holds bodies that mean the same, and no two rows do. */
static const char *const meanings[][11] = {
    {PLAIN, "\xEF\xBB\xBF" PLAIN, "\r\n{ `lakehouse` :\t` l `,\r\n`workspace`: `w` }\r\n",
     "`{\\`workspace\\`:\\`w\\`,\\`lakehouse\\`:\\`l\\`}`",
     "{`workspaceId`:`w`,`LAKEHOUSE-NAME`:`l`}",
     WITH("`workspace_name`:`w`,`lakehouse_id`:``,`item`:null"),
     WITH("`tables`:[],`ignore_tables`:``,`targets`:null,`labels`:``,`timeout_seconds`:` `,"
          "`tenant_id`:null,`callback_url`:``,`recreate_tables`:`False`"),
     WITH("`create_test_tables`:false,`refresh_metadata`:`True`,`verify`:`fabric`"),
     WITH("`datasets`:[{`a`:`@{x}`}],`linkedServices`:7"), WITH("`targets`:[{}]"),
     "{`workspace`:`w`,`item`:`other`,`targets`:`[{\\`lakehouse\\`:\\`l\\`}]`}"},
    {"{`workspace`:`W`,`lakehouse`:`l`}"},
    {"{`workspace`:`w`,`lakehouse`:`*`}", "{`workspace`:`w`,`lakehouse_id`:` * `}"},
    {"{`workspace`:`w`,`item`:`l`}", "{`Workspace`:`w`,`ItemId`:`l`}"},
    {"{`workspace`:`w`,`sql_endpoint`:`l`}", "{`workspace`:`w`,`sqlEndpointName`:`l`}"},
    {"{`workspace`:`w`,`item`:`" GUID "`}", "{`workspace`:`w`,`item`:` {" LOUD_GUID "} `}",
     "{`workspace`:`w`,`item`:`" GUID "`,`item_id`:`" LOUD_GUID "`}"},
    {"{`workspace`:`w`,`item`:`é😀`}", "{`workspace`:`w`,`item`:`\\u00e9\\ud83d\\ude00`}"},
    {WITH("`tables`:[`a`,`s.b`]"), WITH("`tables`:`a,s.b`"), WITH("`Tables`:` a , s.b, `"),
     WITH("`tables`:`[\\`a\\`, \\`s.b\\`]`"), WITH("`tables`:`[a],[s].[b]`"),
     WITH("`tables`:`a\\r\\ns.b`"), WITH("`tables`:[`a`,`s.b`],`targets`:[{`tables`:null}]"),
     WITH("`tables`:[`z`],`targets`:[{`tables`:`a,s.b`}]")},
    {WITH("`tables`:[`a`,`[s.b]`]")},
    {WITH("`tables`:[`a,b`]"), WITH("`tables`:`[a,b]`")},
    {WITH("`tables`:[`2024`]"), WITH("`tables`:`2024`")},
    {WITH("`ignore_tables`:[`a`,`s.b`]"), WITH("`ignoreTables`:`a,s.b`")},
    {WITH("`recreate_tables`:true"), WITH("`recreateTables`:`True`"),
     WITH("`recreate_tables`:false,`targets`:[{`recreate-tables`:`TRUE`}]")},
    {WITH("`create_test_tables`:true"), WITH("`createTestTables`:`True`"),
     WITH("`create_test_tables`:true,`refresh_metadata`:true"),
     WITH("`create_test_tables`:true,`refresh_metadata`:``"),
     WITH("`create_test_tables`:true,`refresh_metadata`:false,"
          "`targets`:[{`refresh_metadata`:true}]")},
    {WITH("`create_test_tables`:true,`refresh_metadata`:false"),
     WITH("`create-test-tables`:`TRUE`,`refreshMetadata`:`False`"),
     WITH("`refresh_metadata`:false,`targets`:[{`create_test_tables`:true}]")},
    {WITH("`verify`:`onelake`"), WITH("`Verify`:` OneLake `"),
     WITH("`verify`:`onelake`,`targets`:[{`verify`:null}]")},
    {WITH("`timeout_seconds`:600"), WITH("`timeoutSeconds`:` 600 `"),
     WITH("`timeout_seconds`:600.0"), WITH("`timeout_seconds`:600,`TimeoutSeconds`:`600`")},
    {WITH("`timeout_seconds`:1")},
    {WITH("`timeout_seconds`:86400")},
    {WITH("`tenant_id`:`" GUID "`"), WITH("`tenantId`:`{" LOUD_GUID "}`")},
    {WITH("`labels`:{`a`:`1`,`b`:`2`}"), WITH("`labels`:{`b`:`2`,`c`:null,`a`:`1`}"),
     WITH("`labels`:`{\\`a\\`:\\`1\\`,\\`b\\`:\\`2\\`}`")},
    {WITH("`callback_url`:`https://h.example/`"), WITH("`callbackUrl`:` https://h.example/ `")},
    {WITH("`callBackUri`:`https://h.example/w`"), WITH("`callbackUri`:`https://h.example/w`")},
    {WITH("`targets`:[{},{`workspace`:`v`}]"),
     "{`targets`:[" PLAIN ",{`workspace`:`v`,`lakehouse`:`l`}]}"},
};

static void a_variant_means_what_its_clean_body_does(void **state)
{
    for (size_t row = 0; row < COUNT_OF(meanings); row++)
        for (size_t i = 1; i < COUNT_OF(meanings[row]) && meanings[row][i]; i++)
            if (!text_equal(digest_of(*state, meanings[row][i]), digest_of(*state, *meanings[row])))
                fail_msg("%s differs from %s", meanings[row][i], *meanings[row]);
}

static void different_requests_are_told_apart(void **state)
{
    for (size_t a = 0; a < COUNT_OF(meanings); a++)
        for (size_t b = 0; b < a; b++)
            if (text_equal(digest_of(*state, *meanings[a]), digest_of(*state, *meanings[b])))
                fail_msg("%s was taken for %s", *meanings[a], *meanings[b]);
}

static void a_lone_surrogate_in_utf16_is_refused(void **state)
{
    static const char body[] = "{\0\"\0\x00\xD8\"\0:\0t\0r\0u\0e\0}\0";

    struct error err = refusal(*state, body, sizeof body - 1);

    assert_int_equal(err.code, ERROR_INVALID_JSON);
    assert_contains(err.message, "not valid UTF-16");
}

static void utf16_is_read_in_either_order_with_or_without_a_mark(void **state)
{
    static const uint16_t units[] = u"\uFEFF{\"workspace\":\"w\",\"item\":\"é€😀\"}";
    for (unsigned form = 0; form < 4; form++) {
        struct buffer body = {.arena = *state};
        unsigned shift = form % 2 * 8;
        for (const uint16_t *unit = units + form / 2; *unit; unit++)
            buffer_add(&body, (uint8_t[]){*unit >> shift, *unit >> (8 - shift)}, 2);

        assert_string_equal(accepted(*state, body.data, body.size).targets.items->item, "é€😀");
        buffer_add_text(&body, " ");
        assert_int_equal(refusal(*state, body.data, body.size).code, ERROR_INVALID_JSON);
    }
}

static void broken_json_gets_its_place_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"\xEF\xBB\xBF\r\n", "empty"},
        {"{\n  `a`: ?}", "line 2, column 8"},
        {"{`a`:`b`", "unexpected end"},
        {PLAIN PLAIN, "column 34"},
        {WITH("`recreate_tables`: True"), "True with a capital"},
        {WITH("`recreate_tables`:False"), "False with a capital"},
        {WITH("`tables`: None"), "None"},
        {"{'workspace': 'w'}", "single quotes"},
        {"{`workspace`: 'w'}", "single quotes"},
        {"{“workspace”: “w”}", "typographic quotes"},
        {WITH(""), "trailing comma"},
        {WITH("\r\n"), "trailing comma"},
        {WITH("`tables`:[`a`, ]"), "trailing comma"},
        {"{`workspace`: @{pipeline().DataFactory}}", "unevaluated"},
        {"@concat('{', '}')", "unevaluated"},
        {WITH("`timeout_seconds`: "), "without a value"},
        {"{workspace:w}", "without quotes"},
        {"{\\`workspace\\`:\\`w\\`}", "escaped quotes"},
        {WITH("`tables`:`[`a`]`"), "a quote inside a string"},
        {"// sync\n" PLAIN, "a comment"},
        {WITH("\n# all\n`tables`:[]"), "a comment"},
        {"{\xC2\xA0`workspace`:`w`}", "non-breaking space"},
        {"`{'workspace':'w'}`", "single quotes"},
        {"{`workspace`:`caf\xE9`}", "not UTF-8"},
        {"{`workspace`:`w\\u0000x`}", "\\u0000"},
        {WITH("`workspace`:`v`"), "\"workspace\" appears twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, cases[i][0], ERROR_INVALID_JSON, cases[i][1]);
    assert_contains(refusal(*state, "```json\n{}", 10).message, "code fence");
    assert_contains(refusal(*state, "\"\xE9\"", 3).hint, "charset=utf-8");
}

static void a_doubtful_request_is_refused_with_its_reason(void **state)
{
    static const char *const cases[][2] = {
        {"[" PLAIN "]", "must be a JSON object"},
        {"`\\`{}\\``", "must be a JSON object"},
        {"{}", "workspace_id is missing"},
        {"{`workspace`:``,`lakehouse`:`l`}", "workspace_id is empty"},
        {"{`workspace`:`*`,`lakehouse`:`l`}", "workspace cannot be"},
        {"{`workspace`:7}", "workspace: must be one id or name"},
        {"{`workspace`:`a\\nb`}", "workspace: holds a line break"},
        {"{`workspace`:`w`}", "lakehouse_id is missing"},
        {"{`workspace`:`w`,`lakehouse`:` `}", "lakehouse is empty"},
        {"{`workspace`:`@{pipeline().DataFactory}`}", "unevaluated"},
        {WITH("`item`:`l`"), "both lakehouse and item"},
        {WITH("`workspaceId`:`v`"), "workspace is given twice"},
        {WITH("`recreate_tables`:true,`recreateTables`:false"), "recreate_tables is given twice"},
        {WITH("`table`:[]"), "did you mean \"tables\""},
        {WITH("`tabels`:[]"), "did you mean \"tables\" or \"labels\"?"},
        {WITH("`lakehose_id`:null"), "did you mean \"lakehouse_id\""},
        {WITH("`tables_id`:`a`"), "unknown member"},
        {WITH("`recreate_tables`:1"), "true or false"},
        {WITH("`recreate_tables`:`yes`"), "true or false"},
        {WITH("`timeout_seconds`:0"), "1 to 86400"},
        {WITH("`timeout_seconds`:86401"), "1 to 86400"},
        {WITH("`timeout_seconds`:1.5"), "whole number"},
        {WITH("`timeout_seconds`:`1,200`"), "whole number"},
        {WITH("`timeout_seconds`:`15m`"), "whole number"},
        {WITH("`tenant_id`:`a/b`"), "tenant's id or domain"},
        {WITH("`labels`:[`a`]"), "labels must be an object"},
        {WITH("`labels`:{`run`:7}"), "\"run\" must be a string"},
        {WITH("`callback_url`:7"), "must be a URL"},
        {WITH("`callback_url`:`a`,`callBackUri`:`b`"), "one callback"},

        {WITH("`tables`:{}"), "list of table names"},
        {WITH("`tables`:[`a`,null]"), "only text"},
        {WITH("`tables`:`['a', 'b']`"), "not a JSON list"},
        {WITH("`tables`:[`@item().name`]"), "unevaluated"},
        {WITH("`tables`:[``]"), "empty part"},
        {WITH("`tables`:`s.`"), "empty part"},
        {WITH("`tables`:`a.b.c`"), "not TABLE or SCHEMA.TABLE"},
        {WITH("`tables`:`[a`"), "not TABLE or SCHEMA.TABLE"},
        {WITH("`tables`:`System.Object[]`"), "not TABLE or SCHEMA.TABLE"},
        {WITH("`tables`:[`a\\tb`]"), "control character"},
        {WITH("`tables`:`SYS.objects`"), "system schema"},
        {WITH("`tables`:`tmp_*`"), "no wildcard"},

        {WITH("`create_test_tables`:`yes`"), "true or false"},
        {WITH("`refresh_metadata`:0"), "true or false"},
        {WITH("`verify`:`delta`"), "onelake"},
        {WITH("`verify`:true"), "onelake"},
        {WITH("`refresh_metadata`:false"), "nothing to do"},
        {ONLY_WRITING("`tables`:`a`"), "need a refresh"},
        {ONLY_WRITING("`recreate_tables`:true"), "need a refresh"},
        {ONLY_WRITING("`verify`:`onelake`"), "need a refresh"},
        {ONLY_WRITING("`targets`:[{`create_test_tables`:false}]"), "nothing to do"},
        {"{`workspace`:`w`,`lakehouse`:`*`,`create_test_tables`:true}", "needs one lakehouse"},
        {"{`workspace`:`w`,`item`:`l`,`create_test_tables`:true}", "needs one lakehouse"},
        {"{`workspace`:`w`,`sql_endpoint`:`l`,`create_test_tables`:true}", "needs one lakehouse"},
        {"{`workspace`:`w`,`sql_endpoint`:`l`,`verify`:`onelake`}", "where its tables lie"},

        {WITH("`targets`:[]"), "nothing to do"},
        {WITH("`targets`:`[]`"), "nothing to do"},
        {WITH("`targets`:{}"), "list of objects"},
        {WITH("`targets`:`gold`"), "not JSON"},
        {WITH("`targets`:[{},7]"), "targets[1]: must be an object"},
        {WITH("`targets`:[{`lakehouse`:``}]"), "targets[0]: lakehouse is empty"},
        {WITH("`targets`:[{`workspace`:null}]"), "targets[0]: workspace_id is empty"},
        {WITH("`targets`:[{`timeout_seconds`:5}]"), "belongs to the whole job"},
        {"{`workspace`:`w`,`item`:`*`,`recreate_tables`:true}", "cannot go with \"*\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, cases[i][0], ERROR_INVALID_REQUEST, cases[i][1]);
}

static void a_blank_list_at_any_level_never_rebuilds_every_table(void **state)
{
    static const char *const blanks[] = {"null", "``", "` `", "[]", "`[]`", "`,`"};
    static const char *const places[] = {
        WITH("`recreate_tables`:true,`tables`:%s"),
        WITH("`tables`:%s,`targets`:[{`recreate_tables`:true}]"),
        WITH("`recreate_tables`:true,`targets`:[{`tables`:%s}]"),
        WITH("`recreate_tables`:true,`tables`:`a`,`targets`:[{`tables`:%s}]"),
    };
    for (size_t blank = 0; blank < COUNT_OF(blanks); blank++)
        for (size_t ref = 0; ref < COUNT_OF(places); ref++)
            assert_refused(*state, text_format(*state, places[ref], blanks[blank]),
                           ERROR_INVALID_REQUEST, "would rebuild every table");
}

static void each_limit_is_exact(void **state)
{
    static const struct {
        const char *body;
        const char *piece; /* Repeated, and given its number. */
        int count_max;
        const char *cause;
    } limits[] = {
        {WITH("`targets`:[%s{}]"), "{},", 99, "limit is 100"},
        {WITH("`tables`:`%s`"), "t%d,", 1000, "limit is 1000"},
        {WITH("`labels`:{%s`z`:``}"), "`l%d`:``,", 15, "up to 16"},
        {WITH("`labels`:{`a`:`%s`}"), "x", 1024, "at most 1024 bytes"},
        {WITH("`tables`:`%s`"), "é", 128, "longer than 128"},
        {"{`workspace`:`w`,`item`:`%s`}", "é", 256, "at most 256"},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct buffer pieces = {.arena = *state};
        for (int number = 0; number < limits[i].count_max; number++)
            buffer_format(&pieces, limits[i].piece, number);
        parsed(*state, text_format(*state, limits[i].body, pieces.data));
        buffer_format(&pieces, limits[i].piece, limits[i].count_max);
        assert_refused(*state, text_format(*state, limits[i].body, pieces.data),
                       ERROR_INVALID_REQUEST, limits[i].cause);
    }
}

static void the_level_comes_from_verify_then_min_evidence_and_the_setting(void **state)
{
    static const struct {
        const char *members;
        enum verify setting;
        enum verify level;
    } cases[] = {
        {"`item`:`i`", VERIFY_FABRIC, VERIFY_FABRIC},
        {"`item`:`i`,`verify`:``", VERIFY_ONELAKE, VERIFY_ONELAKE},
        {"`item`:`i`,`verify`:`fabric`", VERIFY_SQL, VERIFY_FABRIC},
        {"`item`:`i`,`min_evidence`:`reported`", VERIFY_FABRIC, VERIFY_FABRIC},
        {"`item`:`i`,`minEvidence`:`consistent`", VERIFY_FABRIC, VERIFY_ONELAKE},
        {"`item`:`i`,`min_evidence`:`consistent`", VERIFY_SQL, VERIFY_SQL},
        {"`item`:`i`,`min_evidence`:`visible`", VERIFY_ONELAKE, VERIFY_SQL},
        {"`min_evidence`:`verified`,`targets`:[{`item`:`i`}]", VERIFY_FABRIC, VERIFY_SQL},
        {"`verify`:`fabric`,`targets`:[{`item`:`i`}]", VERIFY_ONELAKE, VERIFY_FABRIC},
        {"`sql_endpoint`:`e`", VERIFY_ONELAKE, VERIFY_FABRIC},
        {"`lakehouse`:`l`,`create_test_tables`:true,`refresh_metadata`:false", VERIFY_SQL,
         VERIFY_FABRIC},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sync_request request =
            parsed(*state, text_format(*state, "{`workspace`:`w`,%s}", cases[i].members));
        request_apply_default_verify(&request, cases[i].setting);
        if (request.targets.items[0].verify != cases[i].level)
            fail_msg("%s got %s", cases[i].members, verify_names[request.targets.items[0].verify]);
    }
}

static void evidence_that_cannot_be_had_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"`item`:`i`,`min_evidence`:`sql`", "min_evidence: must be"},
        {"`item`:`i`,`min_evidence`:2", "min_evidence: must be"},
        {"`item`:`i`,`min_evidence`:`consistent`,`verify`:`fabric`", "ask for verify onelake"},
        {"`verify`:`onelake`,`targets`:[{`item`:`i`,`min_evidence`:`visible`}]",
         "ask for verify sql"},
        {"`sql_endpoint`:`e`,`min_evidence`:`visible`", "min_evidence visible needs lakehouse"},
        {"`lakehouse`:`l`,`create_test_tables`:true,`refresh_metadata`:false,"
         "`min_evidence`:`consistent`",
         "min_evidence consistent needs a refresh"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, text_format(*state, "{`workspace`:`w`,%s}", cases[i][0]),
                       ERROR_INVALID_REQUEST, cases[i][1]);
}

static void an_address_means_the_same_as_its_members(void **state)
{
    static const char *const pairs[][2] = {
        {"{`address`:`w/l`}", "{`workspace`:`w`,`item`:`l`}"},
        {"{`lakehouse`:`w/l`}", PLAIN},
        {"{`address`:`w/*`}", "{`workspace`:`w`,`lakehouse`:`*`}"},
        {"{`address`:`w/l`,`create_test_tables`:true}", WITH("`create_test_tables`:true")},
        {"{`address`:`w/l.Lakehouse/Tables/s/t`}", WITH("`tables`:`s.t`")},
        {"{`workspace`:`other`,`item`:`x`,`targets`:[`w/l.Lakehouse`]}", PLAIN},
        {WITH("`address`:``"), PLAIN},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(digest_of(*state, pairs[i][0]), digest_of(*state, pairs[i][1]));
}

static void an_address_that_other_members_contradict_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {WITH("`address`:`w/l`"), "leave out lakehouse"},
        {"{`workspace`:`test`,`lakehouse`:`prod/gold`}", "but workspace is \"test\""},
        {"{`workspace`:`" GUID "`,`address`:`prod/gold`}", "but workspace is"},
        {"{`address`:`w/l/Tables/a`,`tables`:`b`}", "tables is given too"},
        {"{`address`:`w/l/Tables/*`}", "no wildcard"},
        {"{`targets`:[`w/l`,`gold`]}", "targets[1]: address: it must name both"},
        {"{`address`:` `}", "address is empty"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(*state, cases[i][0], ERROR_INVALID_REQUEST, cases[i][1]);
}

/* A job that an earlier release stored must still be found by its Idempotency-Key. */
static void a_pasted_address_has_the_digest_of_that_text_as_a_name(void **state)
{
    struct sync_request request = parsed(*state, "{`workspace`:`w`,`lakehouse`:`w/l/Tables/t`}");
    assert_string_equal(request.targets.items->item, "l");
    struct sync_request as_name = parsed(*state, PLAIN);
    as_name.targets.items->item = "w/l/Tables/t";
    assert_string_equal(request_digest(*state, &request), request_digest(*state, &as_name));
}

static void an_items_name_may_hold_a_slash(void **state)
{
    assert_string_equal(parsed(*state, "{`workspace`:`w`,`item`:`a/b`}").targets.items->item,
                        "a/b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_member_is_read),
        TEST(an_address_means_the_same_as_its_members),
        TEST(an_address_that_other_members_contradict_is_refused),
        TEST(a_pasted_address_has_the_digest_of_that_text_as_a_name),
        TEST(an_items_name_may_hold_a_slash),
        TEST(a_variant_means_what_its_clean_body_does),
        TEST(different_requests_are_told_apart),
        TEST(a_lone_surrogate_in_utf16_is_refused),
        TEST(utf16_is_read_in_either_order_with_or_without_a_mark),
        TEST(broken_json_gets_its_place_and_cause),
        TEST(a_doubtful_request_is_refused_with_its_reason),
        TEST(a_blank_list_at_any_level_never_rebuilds_every_table),
        TEST(each_limit_is_exact),
        TEST(the_level_comes_from_verify_then_min_evidence_and_the_setting),
        TEST(evidence_that_cannot_be_had_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
