"""Awkward HTTP, sent byte for byte: libmicrohttpd's traps, and malformed, large or slow input."""

import json
import resource
import select
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest

from harness import request_for, wait_until
from harness.client import Reply
from harness.waiting import PATIENCE_SECONDS

KEY = "a-key-that-is-long-enough"
BODY_SIZE_MAX = 256 * 1024
NO_SUCH_JOB = "/jobs/019b5a3e-7c10-7e2a-9d41-5c0f6b1a2e33"
LONGER_THAN_PATIENCE = "wait=220"


@pytest.fixture
def connect():
    """Opens a socket to a service, and sends the bytes."""
    with ExitStack() as sockets:

        def open_socket(service, data=b""):
            host, port = service.address.split(":")
            client = socket.create_connection((host, int(port)), PATIENCE_SECONDS)
            sockets.enter_context(client).sendall(data)
            return client

        yield open_socket


def head(line, *headers, host="localhost"):
    return "\r\n".join([f"{line} HTTP/1.1", f"Host: {host}", *headers, "", ""]).encode()


def post(target, body, *headers, **options):
    data = json.dumps(body).encode()
    return head(f"POST {target}", f"Content-Length: {len(data)}", *headers, **options) + data


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def read(client):
    with HTTPResponse(client) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


def refusal(reply):
    assert reply.headers["Content-Type"] == "application/json"
    assert reply.json["error"]["message"]
    assert reply.json["error"]["hint"]
    return reply.status, reply.json["error"]["code"]


def is_readable(client, seconds):
    return bool(select.select([client], [], [], seconds)[0])


def test_answers_are_not_cached_or_sniffed(service):
    for path in ("/healthz", "/nowhere"):
        headers = service.get(path).headers
        assert headers["Cache-Control"] == "no-store"
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_wrong_path_or_method_is_named(service):
    assert refusal(service.get("/nowhere")) == (404, "not_found")
    reply = service.get("/sync")
    assert refusal(reply) == (405, "method_not_allowed")
    assert reply.headers["Allow"] == "POST"


def test_doubled_slashes_are_tolerated(service, connect):
    assert read(connect(service, head("GET //healthz/"))).status == 200


def test_a_connection_is_kept_alive_even_after_a_refusal(service, connect):
    client = connect(service)
    for path, status in [("/healthz", 200), ("/nowhere", 404), ("/healthz", 200)]:
        client.sendall(head(f"GET {path}"))
        assert read(client).status == status


@pytest.mark.parametrize("count", [128, 256])
def test_a_round_number_of_ready_sockets_does_not_stall(service, connect, count):
    clients = [connect(service, head("GET /healthz")) for _ in range(count)]
    assert {read(client).status for client in clients} == {200}

    with service.process.frozen():
        for client in clients:
            client.sendall(head("GET /healthz"))

    assert {read(client).status for client in clients} == {200}


def test_more_than_a_thousand_connections_are_served(service, connect):
    _, files_max = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (files_max, files_max))

    clients = [connect(service, head("GET /healthz")) for _ in range(1100)]

    replies = [read(client) for client in clients]
    assert {(reply.status, reply.headers["Connection"]) for reply in replies} == {(200, None)}


def test_a_waiter_hears_of_the_end_without_other_traffic(service, sim, lakehouse, connect):
    lakehouse.hold()
    client = connect(service, post(f"/sync?{LONGER_THAN_PATIENCE}", request_for(lakehouse)))
    wait_until(lambda: sim.calls("refresh"), "the refresh")

    lakehouse.release()

    assert read(client).json["status"] == "succeeded"


def test_a_wait_ends_by_itself_and_may_outlast_the_request_timeout(start_service, lakehouse):
    service = start_service(LAKESYNC_REQUEST_TIMEOUT="1s")
    lakehouse.hold()

    assert service.get(f"/jobs/{service.submit(lakehouse)}/result?wait=2").status == 202


def test_a_waiter_that_hangs_up_is_let_go(service, sim, lakehouse, connect):
    lakehouse.hold()
    client = connect(service, post(f"/sync?{LONGER_THAN_PATIENCE}", request_for(lakehouse)))
    wait_until(lambda: sim.calls("refresh"), "the refresh")

    client.shutdown(socket.SHUT_WR)

    assert read(client).status == 202


@pytest.mark.store
def test_a_stop_answers_waiters(service, sim, lakehouse, connect):
    lakehouse.hold()
    client = connect(service, post(f"/sync?{LONGER_THAN_PATIENCE}", request_for(lakehouse)))
    wait_until(lambda: sim.calls("refresh"), "the refresh")

    assert service.stop() == 0

    assert read(client).status == 202


def test_there_is_room_for_a_large_token_beside_a_large_body(service, lakehouse, connect):
    body = json.dumps(request_for(lakehouse)).encode().ljust(BODY_SIZE_MAX)
    token = "Authorization: Bearer " + "t" * 10 * 1024

    client = connect(service, head("POST /sync", token, f"Content-Length: {len(body)}") + body)

    assert read(client).status == 202


@pytest.mark.parametrize(
    ("data", "status"),
    [
        pytest.param(head("GET /healthz", "Note: " + "x" * 40_000), 431, id="long header"),
        pytest.param(head("GET /" + "x" * 40_000), 414, id="long path"),
        pytest.param(head("GET /healthz", "no colon"), 400, id="no colon"),
        pytest.param(head("POST /sync", "Content-Length: many"), 400, id="wordy length"),
        pytest.param(head("POST /sync", "Transfer-Encoding: chunked") + b"z\r\n", 400, id="chunk"),
    ],
)
def test_what_cannot_be_parsed_is_refused(service, connect, data, status):
    assert read(connect(service, data)).status == status


@pytest.mark.parametrize(
    "headers",
    [
        ["Transfer-Encoding: chunked", "Content-Length: 5"],
        ["Content-Length: 5", "Content-Length: 6"],
        ["Content-Length : 5"],
        ["Transfer-Encoding: gzip, chunked"],
        ["Authorization: Bearer one", "Authorization: Bearer two"],
        ["Host: second.test"],
    ],
    ids=" and ".join,
)
def test_ambiguous_headers_are_refused_and_end_the_connection(service, connect, headers):
    client = connect(service, head("POST /sync", *headers))

    assert refusal(read(client)) == (400, "invalid_request")
    assert client.recv(1) == b""


@pytest.mark.parametrize(
    "target", ["/healthz%00.txt", "/healthz%0d%0aNote:%20x", "/healthz%", "/healthz?a=%ff"]
)
def test_a_bad_escape_is_refused(service, connect, target):
    assert refusal(read(connect(service, head(f"GET {target}")))) == (400, "invalid_request")


def test_an_escaped_slash_does_not_divide_the_path(service, lakehouse):
    job_id = service.submit(lakehouse)

    assert refusal(service.get(f"/jobs%2F{job_id}")) == (404, "not_found")


def test_urls_follow_a_valid_host_and_the_proxy(service, lakehouse, connect):
    body = request_for(lakehouse)

    reply = read(connect(service, post("/sync", body, "X-Forwarded-Proto: https")))
    assert reply.headers["Location"].startswith("https://localhost/jobs/")

    reply = read(connect(service, post("/sync", body, host="lakesync.test/other?")))
    assert refusal(reply) == (400, "invalid_request")


def test_the_public_url_overrides_the_host(start_service, lakehouse):
    service = start_service(LAKESYNC_PUBLIC_URL="https://public.test/base")

    reply = service.post("/sync", request_for(lakehouse))

    assert reply.headers["Location"].startswith("https://public.test/base/jobs/")


def test_a_refusal_comes_before_the_body(start_service, connect):
    service = start_service(LAKESYNC_API_KEY=KEY)

    def answer_to(line, *headers):
        return refusal(read(connect(service, head(line, *headers))))

    assert answer_to("POST /sync", "Content-Length: 9") == (401, "unauthorized")
    assert answer_to("POST /nowhere", "Content-Length: 9") == (404, "not_found")
    too_long = f"Content-Length: {BODY_SIZE_MAX + 1}"
    assert answer_to("POST /sync", f"X-API-Key: {KEY}", too_long) == (413, "too_large")


def test_a_client_that_sends_all_of_a_huge_body_still_hears_why(service):
    assert refusal(service.post("/sync", b" " * 64 * BODY_SIZE_MAX)) == (413, "too_large")


def test_a_chunked_body_is_taken_up_to_the_limit(service, lakehouse, connect):
    body = json.dumps(request_for(lakehouse)).encode().ljust(BODY_SIZE_MAX)
    start = head("POST /sync", "Transfer-Encoding: chunked") + chunk(body)

    assert read(connect(service, start + chunk(b""))).status == 202
    assert refusal(read(connect(service, start + chunk(b" ")))) == (413, "too_large")


@pytest.mark.parametrize(
    "body",
    [b"{", b'{"labels":' * 40 + b"1" + b"}" * 40, b"[" * 100_000, b'{"a":"\xff"}', b"{} {}"],
    ids=["cut off", "deep", "very deep", "not UTF-8", "trailing text"],
)
def test_a_malformed_body_is_refused(service, body):
    assert refusal(service.post("/sync", body)) == (400, "invalid_json")


@pytest.mark.parametrize(
    "start",
    [b"GET /healthz HTTP/1.1\r\nNote: ", head("POST /sync", "Content-Length: 100000")],
    ids=["headers", "body"],
)
def test_a_request_that_trickles_is_cut_off(start_service, connect, start):
    client = connect(start_service(LAKESYNC_REQUEST_TIMEOUT="1s"), start)

    def is_answered():
        client.sendall(b"x")
        return is_readable(client, 0.1)

    wait_until(is_answered, "the refusal")

    assert refusal(read(client)) == (408, "invalid_request")


def test_a_silent_connection_is_closed(start_service, connect):
    assert connect(start_service(LAKESYNC_REQUEST_TIMEOUT="1s")).recv(1) == b""


def test_a_request_is_logged_without_its_query_or_headers(start_service):
    service = start_service(LAKESYNC_API_KEY=KEY, LAKESYNC_LOG_LEVEL="debug")

    service.get(f"{NO_SUCH_JOB}?token=not-for-the-log", {"X-API-Key": KEY})

    [entry] = wait_until(lambda: service.logs(message="request", route="/jobs/{id}"))
    assert entry.keys() == {"time", "level", "message", "method", "route", "status"}
    assert "not-for-the-log" not in service.log_text
    assert KEY not in service.log_text
