#include <signal.h>

#include "fake_issuer.h"
#include "lakesync/entra/subprocess.h"

/* PATH holds nothing but an `az` that runs this script. */
static struct fake *fake_with_az(struct arena *arena, const char *script)
{
    struct fake *fake = fake_new(arena);
    fake_text_file(fake, "az", text_format(arena, "#!/bin/sh\n%s\n", script));
    assert_int_equal(setenv("PATH", fake->folder, true), 0);
    fake->settings = (struct credential_settings){.kind = CREDENTIAL_AZURE_CLI};
    assert_true(fake_start(fake));
    return fake;
}

static struct subprocess_result run(struct arena *arena, const char *script, int64_t timeout_ms)
{
    const char *const arguments[] = {"/bin/sh", "-c", script, NULL};
    return subprocess_run(arena, &(struct subprocess){arguments, timeout_ms, KIB});
}

static void az_gives_a_token_and_its_expiry(void **state)
{
    struct fake *fake = fake_with_az(
        *state,
        "echo WARNING >&2; echo '{\"accessToken\":\"pid-'$$'\",\"expires_on\":1800003600}'");

    const char *first = fake_get(fake);

    assert_contains(first, "pid-");
    fake->now_ms += 54 * MINUTE_MS;
    assert_string_equal(fake_get(fake), first);
    fake->now_ms += MINUTE_MS;
    assert_string_not_equal(fake_get(fake), first);
}

static void az_gets_its_arguments_untouched_by_a_shell(void **state)
{
    struct fake *fake = fake_with_az(*state, "printf '[%s]' \"$@\" >&2; exit 1");

    fake_get(fake);
    assert_string_equal(
        strchr(fake->err.message, '['),
        "[account][get-access-token][--output][json][--resource][https://fabric.test]");
    fake_get_for(fake, OTHER_TENANT, "$HOME a/.default");
    assert_contains(fake->err.message, "[--resource][$HOME a][--tenant][" OTHER_TENANT "]");
}

static void the_complaint_of_az_is_passed_on_with_a_hint(void **state)
{
    struct fake *fake = fake_with_az(
        *state, "printf 'WARNING: old\\nERROR: AADSTS700082: stale\\nmore' >&2; exit 1");

    assert_string_equal(fake_get(fake), "(none)");
    assert_int_equal(fake->err.code, ERROR_CREDENTIAL_REJECTED);
    assert_string_equal(fake->err.message,
                        "no token from the Azure CLI: ERROR: AADSTS700082: stale");
    assert_contains(fake->err.hint, "\"az login\" again");
}

static void a_missing_az_says_to_install_it(void **state)
{
    struct fake *fake = fake_with_az(*state, "");
    assert_int_equal(remove(text_format(*state, "%s/az", fake->folder)), 0);

    assert_string_equal(fake_get(fake), "(none)");
    assert_contains(fake->err.message, "cannot run az: No such file");
    assert_contains(fake->err.hint, "Install");
}

static void output_that_is_no_token_is_not_quoted(void **state)
{
    static const char *const scripts[] = {"echo private", "while :; do echo private; done"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        struct fake *fake = fake_with_az(*state, scripts[i]);

        assert_string_equal(fake_get(fake), "(none)");
        assert_int_equal(fake->err.code, ERROR_CREDENTIAL_REJECTED);
        assert_null(strstr(fake->err.message, "private"));
    }
}

static void a_program_that_passes_a_limit_is_ended(void **state)
{
    assert_int_equal(run(*state, "/bin/sleep 600", 20).end, SUBPROCESS_TIMED_OUT);
    assert_int_equal(run(*state, "exec >&- 2>&-; /bin/sleep 600", 50).end, SUBPROCESS_TIMED_OUT);
    assert_int_equal(run(*state, "while :; do echo more >&2; done", MINUTE_MS).end,
                     SUBPROCESS_OUTPUT_TOO_LARGE);
}

static void a_program_does_not_inherit_blocked_or_ignored_signals(void **state)
{
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    assert_true(signal(SIGPIPE, SIG_IGN) != SIG_ERR);

    enum subprocess_end terminated = run(*state, "kill -TERM $$", MINUTE_MS).end;
    enum subprocess_end piped = run(*state, "kill -PIPE $$", MINUTE_MS).end;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    assert_int_equal(terminated, SUBPROCESS_FAILED);
    assert_int_equal(piped, SUBPROCESS_FAILED);
}

static void a_program_does_not_inherit_open_files(void **state)
{
    int fd = dup(STDERR_FILENO);

    struct subprocess_result result =
        run(*state, text_format(*state, "test ! -e /dev/fd/%d", fd), MINUTE_MS);
    close(fd);

    assert_int_equal(result.end, SUBPROCESS_SUCCEEDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(az_gives_a_token_and_its_expiry),
        TEST(az_gets_its_arguments_untouched_by_a_shell),
        TEST(the_complaint_of_az_is_passed_on_with_a_hint),
        TEST(a_missing_az_says_to_install_it),
        TEST(output_that_is_no_token_is_not_quoted),
        TEST(a_program_that_passes_a_limit_is_ended),
        TEST(a_program_does_not_inherit_blocked_or_ignored_signals),
        TEST(a_program_does_not_inherit_open_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
