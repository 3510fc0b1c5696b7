#include <poll.h>
#include <sys/resource.h>

#include "toy.h"

static int hasty_setup(void **state)
{
    *state = toy_start(100);
    return 0;
}

/* Lowers the limit on open files for the rest of this program. */
static int cramped_setup(void **state)
{
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){400, 400}), 0);
    return toy_setup(state);
}

#define HASTY_TEST(name) cmocka_unit_test_setup_teardown(name, hasty_setup, toy_teardown)
#define CRAMPED_TEST(name) cmocka_unit_test_setup_teardown(name, cramped_setup, toy_teardown)

static void an_unfinished_request_times_out(void **state)
{
    assert_contains(toy_ask(*state, "GET /echo", "Note: a"), "HTTP/1.1 408");
    assert_contains(toy_ask(*state, "POST /echo", "Content-Length: 2\r\n\r\na"), "HTTP/1.1 408");
}

static void an_idle_connection_is_closed(void **state)
{
    int used = toy_connect(*state);
    send_text(used, "GET /echo HTTP/1.1\r\nHost: a\r\n\r\n");

    assert_string_equal(toy_read(*state, toy_connect(*state)), "");
    assert_contains(toy_read(*state, used), "HTTP/1.1 200");
}

static void a_wait_may_outlast_the_request_timeout(void **state)
{
    assert_contains(toy_ask(*state, "GET /wait/a?ms=300", "\r\n"), "HTTP/1.1 202");
}

static void buffered_bodies_have_a_limit(void **state)
{
    struct toy *toy = *state;
    char *piece = memset(arena_alloc(toy->arena, MIB + 1), 'x', MIB);
    int fd = toy_send(toy, "POST /large", "Content-Length: 60000000\r\n\r\n");

    for (int i = 0; i < 40; i++)
        send_text(fd, piece);

    assert_contains(toy_read(toy, fd), "HTTP/1.1 429");
    assert_contains(toy_ask(toy, "POST /large", "Content-Length: 1\r\n\r\nx"), "<x|");
}

static void work_queued_for_threads_has_a_limit(void **state)
{
    struct toy *toy = *state;
    struct pollfd clients[1025];
    toy->is_held = true;
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = (struct pollfd){toy_send(toy, "POST /block", "\r\n"), POLLIN};

    assert_int_equal(poll(clients, COUNT_OF(clients), PATIENCE_MS), 1);

    toy->is_held = false;
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        assert_contains(toy_read(toy, clients[i].fd),
                        clients[i].revents ? "HTTP/1.1 429" : "HTTP/1.1 200");
}

static void waiters_leave_room_for_other_requests(void **state)
{
    struct toy *toy = *state;
    int parked[150]; /* Three quarters of the 200 connections that 400 files allow. */
    for (size_t i = 0; i < COUNT_OF(parked); i++)
        parked[i] = toy_send(toy, "GET /wait/a", "\r\n");
    await_count(&toy->looks, COUNT_OF(parked));
    assert_int_equal(toy->overs, 0);

    assert_contains(toy_ask(toy, "GET /wait/a", "\r\n"), "HTTP/1.1 202");

    toy->is_ready = true;
    http_server_notify(toy->server, "a");
    for (size_t i = 0; i < COUNT_OF(parked); i++)
        assert_contains(toy_read(toy, parked[i]), "HTTP/1.1 200");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HASTY_TEST(an_unfinished_request_times_out),
        HASTY_TEST(an_idle_connection_is_closed),
        HASTY_TEST(a_wait_may_outlast_the_request_timeout),
        TOY_TEST(buffered_bodies_have_a_limit),
        TOY_TEST(work_queued_for_threads_has_a_limit),
        CRAMPED_TEST(waiters_leave_room_for_other_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
