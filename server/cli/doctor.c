/* lakesync doctor: the order of the checks, what each needs, and the verdict. */
#include "lakesync/cli/doctor.h"

#include <signal.h>
#include <string.h>

#include "lakesync/cli/flags.h"
#include "lakesync/cli/operands.h"

enum check_id {
    SETTINGS,
    CALLERS,
    ALERTS,
    IDENTITY,
    DATABASE_TOKEN,
    STORE,
    FABRIC_TOKEN,
    ONELAKE_TOKEN,
    TENANTS,
    FABRIC,
    WORKSPACE,
    ROLE,
    LAKEHOUSE,
    ENDPOINT,
    ONELAKE,
    SQL_ROUTE,
    CHECK_COUNT
};

#define NEEDS(id) (1U << (id))

static bool wants_sql(const struct doctor *doctor)
{
    return doctor->wants_sql;
}

/* An endpoint alone does not say where its tables lie. */
static bool wants_onelake(const struct doctor *doctor)
{
    return doctor->target.spec.kind != KIND_SQL_ENDPOINT;
}

static const struct check {
    const char *name;
    doctor_check *run;
    unsigned needs;
    bool is_of_settings; /* If it fails, the exit code is EXIT_WRONG_USE. */
    bool (*is_wanted)(const struct doctor *doctor); /* NULL for always. */
} checks[CHECK_COUNT] = {
    [SETTINGS] = {"settings", doctor_check_settings, .is_of_settings = true},
    [CALLERS] = {"callers", doctor_check_callers, NEEDS(SETTINGS), .is_of_settings = true},
    [ALERTS] = {"alerts", doctor_check_alerts, NEEDS(SETTINGS), .is_wanted = doctor_wants_alerts},
    [IDENTITY] = {"identity", doctor_check_identity, NEEDS(SETTINGS), .is_of_settings = true},
    [DATABASE_TOKEN] = {"database token", doctor_check_database_token, NEEDS(IDENTITY),
                        .is_wanted = doctor_wants_database_token},
    [STORE] = {"store", doctor_check_store, NEEDS(SETTINGS) | NEEDS(DATABASE_TOKEN)},
    [FABRIC_TOKEN] = {"Fabric token", doctor_check_fabric_token, NEEDS(IDENTITY)},
    [ONELAKE_TOKEN] = {"OneLake token", doctor_check_onelake_token, NEEDS(FABRIC_TOKEN)},
    [TENANTS] = {"other tenants", doctor_check_tenants, NEEDS(FABRIC_TOKEN),
                 .is_wanted = doctor_wants_tenants},
    [FABRIC] = {"Fabric", doctor_check_fabric, NEEDS(FABRIC_TOKEN)},
    [WORKSPACE] = {"workspace", doctor_check_workspace, NEEDS(FABRIC)},
    [ROLE] = {"role", doctor_check_role, NEEDS(WORKSPACE)},
    [LAKEHOUSE] = {"lakehouse", doctor_check_lakehouse, NEEDS(WORKSPACE)},
    [ENDPOINT] = {"SQL endpoint", doctor_check_endpoint, NEEDS(LAKEHOUSE)},
    [ONELAKE] = {"OneLake", doctor_check_onelake,
                 NEEDS(ONELAKE_TOKEN) | NEEDS(ROLE) | NEEDS(LAKEHOUSE)},
    [SQL_ROUTE] = {"SQL route", doctor_check_sql, NEEDS(ROLE) | NEEDS(ENDPOINT),
                   .is_wanted = wants_sql},
};

static struct diagnosis examine(struct doctor *doctor, enum check_id id,
                                const struct diagnosis *earlier)
{
    const struct check *check = &checks[id];
    if ((check->is_wanted && !(doctor->settings && check->is_wanted(doctor))) ||
        (id == ONELAKE && !wants_onelake(doctor)))
        return (struct diagnosis){MARK_UNWANTED};
    for (enum check_id need = 0; need < id; need++) {
        if (!(check->needs & NEEDS(need)))
            continue;
        if (earlier[need].mark == MARK_FAILED)
            return (struct diagnosis){
                MARK_NOT_RUN, text_format(doctor->arena, "the %s check failed", checks[need].name)};
        if (earlier[need].mark == MARK_NOT_RUN)
            return (struct diagnosis){MARK_NOT_RUN, earlier[need].text};
    }
    return check->run(doctor);
}

struct tally {
    struct diagnosis diagnoses[CHECK_COUNT]; /* The latest of each check. */
    int marks[MARK_NOT_RUN + 1];
    enum exit_code code;
};

static void print_verdict(const struct tally *tally)
{
    const struct diagnosis *diagnoses = tally->diagnoses;
    const int *summary = tally->marks;
    (void)printf("\n%d ok, %d failed, %d not run. Nothing was changed.\n", summary[MARK_OK],
                 summary[MARK_FAILED], summary[MARK_NOT_RUN]);
    if (summary[MARK_FAILED] > 0)
        return;
    if (diagnoses[ENDPOINT].mark == MARK_NOT_RUN)
        (void)puts("For the rest, run: lakesync doctor WORKSPACE LAKEHOUSE");
    else
        (void)printf(
            "No refresh was sent, so it is unproven %sthat one works. Try lakesync sync.\n",
            diagnoses[ONELAKE].mark == MARK_OK ? "" : "that the capacity is running, and ");
}

static void run_check(struct doctor *doctor, enum check_id id, struct tally *tally)
{
    struct diagnosis diagnosis = tally->diagnoses[id] = examine(doctor, id, tally->diagnoses);
    bool is_other_item = id == LAKEHOUSE && doctor->target.spec.kind != KIND_LAKEHOUSE;
    doctor_print_diagnosis(doctor->arena, is_other_item ? "item" : checks[id].name, diagnosis,
                           &doctor->secrets);
    tally->marks[diagnosis.mark]++;
    if (diagnosis.mark == MARK_FAILED && tally->code == EXIT_DONE)
        tally->code = checks[id].is_of_settings ? EXIT_WRONG_USE : EXIT_FAILED;
}

static enum exit_code run_checks(struct doctor *doctor)
{
    (void)signal(SIGPIPE, SIG_IGN);
    struct tally tally = {0};
    doctor_print_heading();
    for (enum check_id id = 0; id < WORKSPACE; id++)
        run_check(doctor, id, &tally);
    EACH(spec, &doctor->specs) {
        doctor->target = (struct target){.spec = *spec};
        doctor->lakehouse = (struct item){0};
        doctor->endpoint_error = (struct error){0};
        for (enum check_id id = WORKSPACE; id < CHECK_COUNT; id++)
            run_check(doctor, id, &tally);
    }
    runtime_close(&doctor->runtime);
    print_verdict(&tally);
    if (fflush(stdout) != EOF && !ferror(stdout))
        return tally.code;
    (void)fputs("lakesync: cannot print the report\n", stderr);
    return EXIT_FAILED;
}

static bool read_operands(struct arena *arena, struct texts *arguments, struct target_specs *out,
                          struct error *err)
{
    cJSON *body = json_object(arena);
    if (!operands_take(arena, arguments, body, err))
        return false;
    if (operands_name_item(body)) {
        const char *text = json_print(arena, body);
        struct sync_request request = {0};
        bool is_read = request_parse(arena, text, strlen(text), &request, err);
        *out = request.targets;
        return is_read;
    }
    const char *given = text_trim(arena, json_text(body, "workspace"));
    if (text_equal(given, ""))
        return FAIL(err, ERROR_INVALID_REQUEST, "the workspace is empty; give an id or a name");
    LIST_ADD(arena, out, (struct target_spec){text_or(guid_normalize(arena, given), given)});
    return true;
}

static bool take_switch(struct arena *arena, struct texts *arguments, const char *flag, bool *out,
                        struct error *err)
{
    struct texts values;
    if (!flags_take(arena, arguments, flag, true, &values, err))
        return false;
    EACH(value, &values) {
        *out = text_equal(*value, "true");
        if (!*out && !text_equal(*value, "false"))
            return FAIL(err, ERROR_INVALID_REQUEST, "%s takes no value, or true or false", flag);
    }
    return true;
}

void command_doctor_print_flags(FILE *out)
{
    operands_print_help(out);
    (void)fputs(
        "  --sql\n      Also query the SQL endpoint, as verify=sql does. Fabric bills the query.\n"
        "  --test-alert\n      Send a test message to each destination in LAKESYNC_NOTIFY.\n",
        out);
}

enum exit_code command_doctor(struct arena *arena, const struct settings *settings,
                              struct texts *arguments)
{
    struct doctor doctor = {arena, settings};
    struct error err;
    if (!take_switch(arena, arguments, "--sql", &doctor.wants_sql, &err) ||
        !take_switch(arena, arguments, "--test-alert", &doctor.wants_test_alert, &err) ||
        !read_operands(arena, arguments, &doctor.specs, &err))
        return command_fail(EXIT_WRONG_USE, &err);
    /* The log would only repeat the report. */
    if (settings->log_level != LOG_DEBUG)
        log_configure(LOG_OFF, settings->log_format);
    return run_checks(&doctor);
}

enum exit_code command_doctor_bad_setting(struct arena *arena, const struct error *err)
{
    struct doctor doctor = {arena, .bad_setting = err};
    LIST_ADD(arena, &doctor.specs, (struct target_spec){0});
    return run_checks(&doctor);
}
