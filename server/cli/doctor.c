/* lakesync doctor: the order of the checks, what each needs, and the verdict. */
#include "lakesync/cli/doctor.h"

#include <signal.h>

#include "lakesync/cli/flags.h"

enum check_id {
    SETTINGS,
    CALLERS,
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

static const struct check {
    const char *name;
    doctor_check *run;
    unsigned needs;
    bool is_of_settings; /* If it fails, the exit code is EXIT_WRONG_USE. */
    bool (*is_wanted)(const struct doctor *doctor); /* NULL for always. */
} checks[CHECK_COUNT] = {
    [SETTINGS] = {"settings", doctor_check_settings, .is_of_settings = true},
    [CALLERS] = {"callers", doctor_check_callers, NEEDS(SETTINGS), .is_of_settings = true},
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
    if (check->is_wanted && !(doctor->settings && check->is_wanted(doctor)))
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

static void print_verdict(const struct diagnosis *diagnoses)
{
    int summary[MARK_NOT_RUN + 1] = {0};
    for (enum check_id id = 0; id < CHECK_COUNT; id++)
        summary[diagnoses[id].mark]++;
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

static enum exit_code run_checks(struct doctor *doctor)
{
    (void)signal(SIGPIPE, SIG_IGN);
    struct diagnosis diagnoses[CHECK_COUNT] = {0};
    enum exit_code code = EXIT_DONE;
    doctor_print_heading();
    for (enum check_id id = 0; id < CHECK_COUNT; id++) {
        diagnoses[id] = examine(doctor, id, diagnoses);
        doctor_print_diagnosis(doctor->arena, checks[id].name, diagnoses[id], &doctor->secrets);
        if (diagnoses[id].mark == MARK_FAILED && code == EXIT_DONE)
            code = checks[id].is_of_settings ? EXIT_WRONG_USE : EXIT_FAILED;
    }
    runtime_close(&doctor->runtime);
    print_verdict(diagnoses);
    if (fflush(stdout) != EOF && !ferror(stdout))
        return code;
    (void)fputs("lakesync: cannot print the report\n", stderr);
    return EXIT_FAILED;
}

static bool read_operands(struct arena *arena, const struct texts *arguments,
                          struct target_spec *out, struct error *err)
{
    const char **operands[] = {&out->workspace, &out->item};
    if (!flags_check_rest(arguments, COUNT_OF(operands), err))
        return false;
    for (size_t i = 0; i < COUNT_OF(operands) && i < arguments->count; i++) {
        const char *given = text_trim(arena, arguments->items[i]);
        if (!*given)
            return FAIL(err, ERROR_INVALID_REQUEST, "an argument is empty; give an id or a name");
        *operands[i] = text_or(guid_normalize(arena, given), given);
    }
    return true;
}

static bool take_sql_flag(struct doctor *doctor, struct texts *arguments, struct error *err)
{
    struct texts values;
    if (!flags_take(doctor->arena, arguments, "--sql", true, &values, err))
        return false;
    EACH(value, &values) {
        doctor->wants_sql = text_equal(*value, "true");
        if (!doctor->wants_sql && !text_equal(*value, "false"))
            return FAIL(err, ERROR_INVALID_REQUEST, "--sql takes no value, or true or false");
    }
    return true;
}

void command_doctor_print_flags(FILE *out)
{
    (void)fputs(
        "  --sql\n      Also query the SQL endpoint, as verify=sql does. Fabric bills the query.\n",
        out);
}

enum exit_code command_doctor(struct arena *arena, const struct settings *settings,
                              struct texts *arguments)
{
    struct doctor doctor = {arena, settings};
    struct error err;
    if (!take_sql_flag(&doctor, arguments, &err) ||
        !read_operands(arena, arguments, &doctor.target.spec, &err))
        return command_fail(EXIT_WRONG_USE, &err);
    /* The log would only repeat the report. */
    if (settings->log_level != LOG_DEBUG)
        log_configure(LOG_OFF, settings->log_format);
    return run_checks(&doctor);
}

enum exit_code command_doctor_bad_setting(struct arena *arena, const struct error *err)
{
    return run_checks(&(struct doctor){arena, .bad_setting = err});
}
