/* Each allocation that a library makes through our allocator fails in turn, in a child process.
 * The work must abort, or give its whole result. */
#include <curl/curl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lakesync/base/client.h"
#include "lakesync/base/record.h"
#include "unit/unit.h"

enum outcome { WHOLE, PARTIAL, ABORTED };

static int calls_until_failure;

/* The linker sends our own calls of malloc here, and sets these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */
void *__real_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    return calls_until_failure > 0 && --calls_until_failure == 0 ? NULL : __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-identifier-naming) */

static void on_abort(int number)
{
    _exit(ABORTED);
}

static int run_failing(bool (*work)(struct arena *), struct arena *arena, int failing_call)
{
    pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        signal(SIGABRT, on_abort);
        calls_until_failure = failing_call;
        _exit(work(arena) ? WHOLE : PARTIAL);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* The work makes at least `allocations`, so fewer aborts mean that some bypass our allocator. */
static void assert_aborts_until_whole(bool (*work)(struct arena *), struct arena *arena,
                                      int allocations)
{
    int aborts = 0;
    int outcome = ABORTED;
    while ((outcome = run_failing(work, arena, aborts + 1)) == ABORTED)
        assert_true(++aborts < 100);
    assert_int_equal(outcome, WHOLE);
    assert_true(aborts >= allocations);
}

struct sample {
    const char *item;
    const char *verify;
    int64_t attempts;
};

static const struct field sample_fields[] = {
    FIELD("item", struct sample, item),
    FIELD("verify", struct sample, verify),
    FIELD("attempts", struct sample, attempts),
};
static const struct shape sample_shape = SHAPE(struct sample, sample_fields);
static const char packed[] = "{\"item\":\"gold\",\"verify\":\"sql\",\"attempts\":2}";

static bool unpack(struct arena *arena)
{
    struct sample sample = {0};
    return record_unpack(arena, &sample_shape, packed, &sample) && text_equal(sample.verify, "sql");
}

static bool list_headers(struct arena *arena)
{
    struct curl_slist *lines = curl_slist_append(NULL, "If-None-Match: *");
    lines = curl_slist_append(lines, "Expect:");
    return lines && lines->next;
}

static void a_record_is_never_read_in_part(void **state)
{
    assert_aborts_until_whole(unpack, *state, COUNT_OF(sample_fields));
}

static void a_call_never_loses_a_header(void **state)
{
    struct client *client = client_new(NULL);
    assert_aborts_until_whole(list_headers, *state, 4);
    client_free(client);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_record_is_never_read_in_part),
        TEST(a_call_never_loses_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
