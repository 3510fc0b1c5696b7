#include "toy.h"

static void a_body_arrives_whole_however_it_is_framed(void **state)
{
    const char *sized = toy_ask(*state, "POST //echo/", "Content-Length: 3\r\n\r\nabc");
    const char *chunked = toy_ask(
        *state, "POST /echo", "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n");

    assert_contains(sized, "<abc|nobody|loop>");
    assert_contains(chunked, "<abc|nobody|loop>");
    assert_contains(sized, "Cache-Control: no-store\r\n");
    assert_contains(sized, "X-Content-Type-Options: nosniff\r\n");
}

static void head_is_get_without_the_body(void **state)
{
    const char *answer = toy_ask(*state, "HEAD /echo", "\r\n");

    assert_contains(answer, "HTTP/1.1 200");
    assert_null(strchr(answer, '<'));
}

static void each_route_has_its_access(void **state)
{
    const char *key = "X-API-Key: " TOY_KEY "\r\n\r\n";

    assert_contains(toy_ask(*state, "POST /private", key), "|admin|");
    assert_contains(toy_ask(*state, "POST /private", "\r\n"), "HTTP/1.1 401");
    assert_contains(toy_ask(*state, "GET /echo", key), "|admin|");
    assert_contains(toy_ask(*state, "GET /echo", "X-API-Key: wrong\r\n\r\n"), "|nobody|");
    assert_contains(toy_ask(*state, "POST /echo", key), "|nobody|");
}

static void a_refusal_does_not_wait_for_the_body(void **state)
{
    const char *promise = "Content-Length: 17\r\n\r\n";
    const char *endless = "Transfer-Encoding: chunked\r\n\r\n11\r\n12345678901234567\r\n";

    assert_contains(toy_ask(*state, "POST /private", promise), "HTTP/1.1 401");
    assert_contains(toy_ask(*state, "POST /nowhere", promise), "HTTP/1.1 404");
    assert_contains(toy_ask(*state, "POST /echo", promise), "HTTP/1.1 413");
    assert_contains(toy_ask(*state, "POST /echo", endless), "HTTP/1.1 413");
}

static void a_connection_outlives_refusals_threads_and_waits(void **state)
{
    int fd = toy_connect(*state);

    send_text(fd, "GET /nowhere HTTP/1.1\r\nHost: a\r\n\r\n"
                  "POST /block HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx"
                  "GET /wait/1?ms=5 HTTP/1.1\r\nHost: a\r\n\r\n"
                  "GET /wait/2?ms=5 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");

    const char *answers = toy_read(*state, fd);
    assert_contains(answers, "HTTP/1.1 404");
    assert_contains(answers, "<x|nobody|thread>");
    assert_contains(answers, "http://a/wait/1");
    assert_contains(answers, "http://a/wait/2");
}

static void large_answers_take_turns_and_arrive_whole(void **state)
{
    struct toy *toy = *state;
    toy->is_held = true;
    int fds[4];
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = toy_send(toy, "GET /large", "\r\n");
    await_count(&toy->looks, 2);
    assert_contains(toy_ask(toy, "GET /echo", "\r\n"), "|loop>");
    assert_int_equal(toy->looks, 2);

    toy->is_held = false;
    struct buffer body = {.arena = toy->arena};
    for (int i = 0; i < TOY_LARGE_NUMBERS; i++)
        buffer_format(&body, "%d,", i);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        assert_string_equal(strstr(toy_read(toy, fds[i]), "\r\n\r\n") + 4, body.data);
}

static void a_blocked_handler_holds_up_nobody(void **state)
{
    struct toy *toy = *state;
    toy->is_held = true;
    int blocked = toy_send(toy, "POST /block", "\r\n");

    assert_contains(toy_ask(toy, "GET /echo", "\r\n"), "|loop>");

    toy->is_held = false;
    assert_contains(toy_read(toy, blocked), "|thread>");
}

static void a_notification_wakes_only_its_own_waiters(void **state)
{
    struct toy *toy = *state;
    int first = toy_send(toy, "GET /wait/a", "\r\n");
    int second = toy_send(toy, "GET /wait/a?on=thread", "\r\n");
    int other = toy_send(toy, "GET /wait/b", "\r\n");
    await_count(&toy->looks, 3);

    toy->is_ready = true;
    http_server_notify(toy->server, "a");

    assert_contains(toy_read(toy, first), "HTTP/1.1 200");
    assert_contains(toy_read(toy, second), "http://toy/wait/a");
    assert_int_equal(toy->looks, 5);
    http_server_notify(toy->server, NULL);
    assert_contains(toy_read(toy, other), "HTTP/1.1 200");
    assert_int_equal(toy->overs, 0);
}

static void a_waiter_that_finds_nothing_stays_parked(void **state)
{
    struct toy *toy = *state;
    int fd = toy_send(toy, "GET /wait/a", "\r\n");
    await_count(&toy->looks, 1);
    http_server_notify(toy->server, "a");
    await_count(&toy->looks, 2);

    toy->is_ready = true;
    http_server_notify(toy->server, "a");

    assert_contains(toy_read(toy, fd), "HTTP/1.1 200");
}

static void a_notification_during_a_look_on_a_thread_is_not_lost(void **state)
{
    struct toy *toy = *state;
    toy->is_held = true;
    int fd = toy_send(toy, "GET /wait/a?on=thread", "\r\n");
    int witness = toy_send(toy, "GET /wait/a", "\r\n");
    await_count(&toy->looks, 2);

    toy->is_ready = true;
    http_server_notify(toy->server, "a");
    assert_contains(toy_read(toy, witness), "HTTP/1.1 200");
    toy->is_held = false;

    assert_contains(toy_read(toy, fd), "HTTP/1.1 200");
}

static void a_wait_ends_when_its_time_is_up(void **state)
{
    assert_contains(toy_ask(*state, "GET /wait/a?ms=0", "\r\n"), "HTTP/1.1 202");
    assert_contains(toy_ask(*state, "GET /wait/a?ms=20", "\r\n"), "HTTP/1.1 202");
    assert_contains(toy_ask(*state, "GET /wait/a?ms=20&on=thread", "\r\n"), "HTTP/1.1 202");
}

static void a_hang_up_ends_the_wait(void **state)
{
    struct toy *toy = *state;
    int fd = toy_send(toy, "GET /wait/a", "\r\n");
    await_count(&toy->looks, 1);

    close(fd);

    await_count(&toy->overs, 1);
}

static void a_stop_answers_every_waiter(void **state)
{
    struct toy *toy = *state;
    toy->is_held = true;
    int parked = toy_send(toy, "GET /wait/a", "\r\n");
    int looking = toy_send(toy, "GET /wait/a?on=thread", "\r\n");
    await_count(&toy->looks, 2);

    eventfd_write(toy->stop_fd, 1);

    assert_contains(toy_read(toy, parked), "HTTP/1.1 202");
    toy->is_held = false;
    assert_contains(toy_read(toy, looking), "HTTP/1.1 202");
}

static void a_listen_address_is_a_literal_and_a_port(void **state)
{
    const char *invalid[] = {"8080", ":8080", "example.com:80", "::1:80", "127.0.0.1:65536"};
    struct listen_address address;

    assert_true(listen_address_parse(*state, "localhost:0", &address));
    assert_true(listen_address_parse(*state, "[::1]:8080", &address));
    assert_string_equal(address.host, "[::1]");
    assert_int_equal(address.port, 8080);
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(listen_address_parse(*state, invalid[i], &address));
}

static void a_port_in_use_is_reported(void **state)
{
    const struct toy *toy = *state;
    struct error err;

    assert_null(
        http_server_open(&(struct http_settings){.listen = {"127.0.0.1", toy->port}}, &err));
    assert_contains(err.message, "LAKESYNC_LISTEN");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TOY_TEST(a_body_arrives_whole_however_it_is_framed),
        TOY_TEST(head_is_get_without_the_body),
        TOY_TEST(each_route_has_its_access),
        TOY_TEST(a_refusal_does_not_wait_for_the_body),
        TOY_TEST(a_connection_outlives_refusals_threads_and_waits),
        TOY_TEST(large_answers_take_turns_and_arrive_whole),
        TOY_TEST(a_blocked_handler_holds_up_nobody),
        TOY_TEST(a_notification_wakes_only_its_own_waiters),
        TOY_TEST(a_waiter_that_finds_nothing_stays_parked),
        TOY_TEST(a_notification_during_a_look_on_a_thread_is_not_lost),
        TOY_TEST(a_wait_ends_when_its_time_is_up),
        TOY_TEST(a_hang_up_ends_the_wait),
        TOY_TEST(a_stop_answers_every_waiter),
        TEST(a_listen_address_is_a_literal_and_a_port),
        TOY_TEST(a_port_in_use_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
