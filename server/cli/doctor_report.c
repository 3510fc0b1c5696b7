#include "lakesync/cli/doctor_report.h"

#include <unistd.h>

#include "lakesync/cli/commands.h"
#include "lakesync/cli/terminal.h"
#include "lakesync/entra/refusal.h"
#include "lakesync/refresh/fault.h"

enum { MARK_COLUMNS = 7, NAME_COLUMNS = 14 };

static const char *fix_for(const struct error *err)
{
    if (err->fault == FAULT_THROTTLED)
        return "Calls are being throttled. Run this again in a minute.";
    if (err->fault == FAULT_PACED)
        return "If Fabric throttled a call above, wait a minute. If not, raise "
               "LAKESYNC_QUOTA_PER_MINUTE.";
    if (err->fault == FAULT_BUSY)
        return "Run this again in a minute.";
    if (command_has_own_hint(err))
        return err->hint;
    if (err->code == ERROR_INVALID_REQUEST || err->code == ERROR_CREDENTIAL_REJECTED)
        return "Correct the environment or the flags. lakesync --help describes each setting.";
    if (err->code == ERROR_STORE_UNAVAILABLE)
        return "Set LAKESYNC_DATABASE to a SQLite file that this user may write, or to a running "
               "PostgreSQL server that admits it.";
    if (err->code == ERROR_BAD_UPSTREAM_RESPONSE)
        return "Check the network, HTTPS_PROXY, and any URL among the settings.";
    return err->hint;
}

struct diagnosis finding_from_error(struct arena *arena, const struct error *err)
{
    return (struct diagnosis){MARK_FAILED, problem_from_error(arena, err).message, fix_for(err),
                              fault_is_temporary(err)
                                  ? "This may pass. A sync would keep trying until its deadline."
                                  : NULL};
}

void doctor_print_heading(void)
{
    (void)printf("lakesync " LAKESYNC_VERSION " doctor, %s\n\n",
                 time_format(clock_now_ms(&system_clock)).text);
}

static void print_advice(struct arena *arena, const char *label, const char *advice)
{
    if (advice)
        (void)printf("%*s  %*s  %s\n", MARK_COLUMNS, "", NAME_COLUMNS, label,
                     terminal_escape(arena, advice));
}

void doctor_print_diagnosis(struct arena *arena, const char *name, struct diagnosis diagnosis,
                            const struct texts *secrets)
{
    static const struct {
        const char *word;
        const char *color;
    } marks[] = {
        [MARK_OK] = {"ok", "\033[32m"},
        [MARK_FAILED] = {"FAILED", "\033[31m"},
        [MARK_NOT_RUN] = {"not run", "\033[2m"},
    };
    if (diagnosis.mark == MARK_UNWANTED)
        return;
    EACH(secret, secrets)
        if (diagnosis.mark == MARK_FAILED)
            diagnosis.text = refusal_redact(arena, diagnosis.text, *secret);
    bool in_color = terminal_has_color(STDOUT_FILENO);
    (void)printf("%s%-*s%s  %-*s  %s\n", in_color ? marks[diagnosis.mark].color : "", MARK_COLUMNS,
                 marks[diagnosis.mark].word, in_color ? "\033[0m" : "", NAME_COLUMNS, name,
                 terminal_escape(arena, diagnosis.text));
    print_advice(arena, "fix:", diagnosis.fix);
    print_advice(arena, "note:", diagnosis.note);
    (void)fflush(stdout); /* The next check may wait for a time-out. */
}
