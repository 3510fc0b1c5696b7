#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lakesync/base/client.h"
#include "lakesync/base/text.h"
#include "unit/unit.h"
#include "waiting.h"

/* A client, and a server on loopback that gives one canned answer. */
struct exchange {
    struct arena *arena;
    struct client *client;
    int listener;
    const char *answer;
    char request[4096];
    struct call call;
    struct reply reply;
    struct error err;
};

static void release_exchange(void *object)
{
    struct exchange *exchange = object;
    client_free(exchange->client);
    close(exchange->listener);
}

static struct exchange *exchange_new(struct arena *arena, const char *method)
{
    struct exchange *exchange = arena_alloc(arena, sizeof *exchange);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    *exchange = (struct exchange){.arena = arena, .client = client_new(NULL), .listener = listener};
    arena_defer(arena, release_exchange, exchange);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 4), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    exchange->call.method = method;
    exchange->call.url = text_format(arena, "http://127.0.0.1:%d/private", ntohs(address.sin_port));
    return exchange;
}

static bool has_caller(const struct exchange *exchange)
{
    return poll(&(struct pollfd){.fd = exchange->listener, .events = POLLIN}, 1, 0) > 0;
}

static void *answer_once(void *context)
{
    struct exchange *exchange = context;
    WAIT_UNTIL(has_caller(exchange));
    int fd = accept(exchange->listener, NULL, NULL);
    for (size_t size = 0;
         size + 1 < sizeof exchange->request && !strstr(exchange->request, "\r\n\r\n"); size++)
        if (read(fd, exchange->request + size, 1) != 1)
            break;
    send(fd, exchange->answer, strlen(exchange->answer), MSG_NOSIGNAL);
    close(fd);
    return NULL;
}

static bool send_call(struct exchange *exchange)
{
    struct transport transport = client_transport(exchange->client);
    return transport_send(&transport, exchange->arena, &exchange->call, &exchange->reply,
                          &exchange->err);
}

static bool send_and_answer(struct exchange *exchange, const char *answer)
{
    pthread_t server = 0;
    exchange->answer = answer;
    assert_int_equal(pthread_create(&server, NULL, answer_once, exchange), 0);
    bool answered = send_call(exchange);
    pthread_join(server, NULL);
    return answered;
}

static void a_line_break_in_a_header_is_refused_before_connecting(void **state)
{
    static const struct header headers[] = {
        {"Authorization", "private\r\nX-Other: 1"},
        {"Authorization", "private\n"},
        {"X-Other: 1\r\nAuthorization", "private"},
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        struct exchange *exchange = exchange_new(*state, "GET");
        call_add_header(*state, &exchange->call, headers[i].name, headers[i].value);

        assert_false(send_call(exchange));
        assert_int_equal(exchange->err.fault, FAULT_LASTING);
        assert_null(strstr(exchange->err.message, "private"));
        assert_false(has_caller(exchange));
    }
}

static void a_redirect_is_an_answer_and_is_not_followed(void **state)
{
    struct exchange *exchange = exchange_new(*state, "GET");

    assert_true(send_and_answer(
        exchange, "HTTP/1.1 307 x\r\nLocation: /next\r\nContent-Length: 2\r\n\r\nhi"));
    assert_int_equal(exchange->reply.status, 307);
    assert_string_equal(headers_get(&exchange->reply.headers, "location"), "/next");
    assert_string_equal(exchange->reply.body, "hi");
    assert_false(has_caller(exchange));
}

static void retry_after_is_clamped(void **state)
{
    static const struct {
        const char *value;
        int64_t ms;
    } cases[] = {
        {"7", 7000}, {"999999999999", HOUR_MS}, {"Sat, 01 Jan 2000 00:00:00 GMT", 0}, {"soon", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct exchange *exchange = exchange_new(*state, "GET");
        const char *answer =
            text_format(*state, "HTTP/1.1 429 x\r\nRetry-After: %s\r\n\r\n", cases[i].value);

        assert_true(send_and_answer(exchange, answer));
        assert_int_equal(exchange->reply.retry_after_ms, cases[i].ms);
    }
}

static void a_post_without_a_body_gives_its_length(void **state)
{
    struct exchange *exchange = exchange_new(*state, "POST");

    assert_true(send_and_answer(exchange, "HTTP/1.1 204 x\r\n\r\n"));
    assert_contains(exchange->request, "\r\nContent-Length: 0\r\n");
}

static void head_expects_no_body(void **state)
{
    struct exchange *exchange = exchange_new(*state, "HEAD");

    assert_true(send_and_answer(exchange, "HTTP/1.1 200 x\r\nContent-Length: 9\r\n\r\n"));
    assert_int_equal(exchange->reply.body_size, 0);
}

static void a_cut_off_answer_is_a_passing_fault_that_names_only_the_host(void **state)
{
    struct exchange *exchange = exchange_new(*state, "GET");

    assert_false(send_and_answer(exchange, "HTTP/1.1 200 x\r\nContent-Length: 9\r\n\r\nhalf"));
    assert_int_equal(exchange->err.fault, FAULT_PASSING);
    assert_contains(exchange->err.message, "127.0.0.1");
    assert_null(strstr(exchange->err.message, "private"));
}

static void an_answer_over_the_limit_is_a_lasting_fault(void **state)
{
    struct exchange *exchange = exchange_new(*state, "GET");
    exchange->call.reply_size_max = KIB;

    assert_false(
        send_and_answer(exchange, text_format(*state, "HTTP/1.1 200 x\r\n\r\n%1025s", "")));
    assert_int_equal(exchange->err.fault, FAULT_LASTING);
    assert_contains(exchange->err.message, "larger than 1 KiB");
}

static void *interrupt_the_caller(void *context)
{
    struct exchange *exchange = context;
    WAIT_UNTIL(has_caller(exchange));
    client_interrupt(exchange->client);
    return NULL;
}

static void an_interrupt_ends_running_and_later_calls(void **state)
{
    struct exchange *exchange = exchange_new(*state, "GET");
    pthread_t interrupter = 0;
    assert_int_equal(pthread_create(&interrupter, NULL, interrupt_the_caller, exchange), 0);

    for (int i = 0; i < 2; i++) {
        assert_false(send_call(exchange));
        assert_int_equal(exchange->err.fault, FAULT_PASSING);
        assert_contains(exchange->err.message, "aborted");
    }
    pthread_join(interrupter, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_line_break_in_a_header_is_refused_before_connecting),
        TEST(a_redirect_is_an_answer_and_is_not_followed),
        TEST(retry_after_is_clamped),
        TEST(a_post_without_a_body_gives_its_length),
        TEST(head_expects_no_body),
        TEST(a_cut_off_answer_is_a_passing_fault_that_names_only_the_host),
        TEST(an_answer_over_the_limit_is_a_lasting_fault),
        TEST(an_interrupt_ends_running_and_later_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
