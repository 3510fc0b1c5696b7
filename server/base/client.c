#include "lakesync/base/client.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lakesync/base/text.h"
#include "lakesync/base/time.h"
#include "lakesync/base/url.h"

enum { IDLE_POOLS_MAX = 32 };

struct client {
    const char *ca_file;
    atomic_bool interrupted;
    int interrupt_fd;
    pthread_mutex_t mutex;
    CURLM *idle_pools[IDLE_POOLS_MAX]; /* Each holds open connections, for one call at a time. */
    size_t idle_count;
};

struct download {
    struct buffer body;
    size_t size_max;
};

static char *must_strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(must_malloc(size), text, size);
}

static void *must_calloc_array(size_t count, size_t item_size)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size))
        out_of_memory();
    return must_calloc(size);
}

/* With its own allocator, libcurl would send a call without a header or an option that it had no
 * memory to copy. */
static bool init_libcurl(void)
{
    return curl_global_init_mem(CURL_GLOBAL_DEFAULT, must_malloc, free, must_realloc, must_strdup,
                                must_calloc_array) == CURLE_OK;
}

struct client *client_new(const char *ca_file)
{
    struct client *client = must_calloc(sizeof *client);
    client->ca_file = ca_file;
    client->interrupt_fd = eventfd(0, EFD_CLOEXEC);
    pthread_mutex_init(&client->mutex, NULL);
    if (client->interrupt_fd < 0 || !init_libcurl())
        abort();
    return client;
}

void client_free(struct client *client)
{
    if (!client)
        return;
    while (client->idle_count > 0)
        curl_multi_cleanup(client->idle_pools[--client->idle_count]);
    curl_global_cleanup();
    close(client->interrupt_fd);
    pthread_mutex_destroy(&client->mutex);
    free(client);
}

void client_interrupt(struct client *client)
{
    client->interrupted = true;
    eventfd_write(client->interrupt_fd, 1);
}

static CURLM *take_pool(struct client *client)
{
    pthread_mutex_lock(&client->mutex);
    CURLM *pool = client->idle_count > 0 ? client->idle_pools[--client->idle_count] : NULL;
    pthread_mutex_unlock(&client->mutex);
    return pool ? pool : curl_multi_init();
}

static void return_pool(struct client *client, CURLM *pool)
{
    pthread_mutex_lock(&client->mutex);
    bool kept = client->idle_count < IDLE_POOLS_MAX;
    if (kept)
        client->idle_pools[client->idle_count++] = pool;
    pthread_mutex_unlock(&client->mutex);
    if (!kept)
        curl_multi_cleanup(pool);
}

static size_t receive(const char *bytes, size_t unit, size_t count, void *context)
{
    struct download *download = context;
    if (download->body.size + unit * count > download->size_max)
        return 0;
    buffer_add(&download->body, bytes, unit * count);
    return unit * count;
}

static void release_lines(void *lines)
{
    curl_slist_free_all(lines);
}

static bool set_headers(CURL *easy, struct arena *arena, const struct call *call, struct error *err)
{
    EACH(header, &call->headers)
        if (text_has_control(header->name) || text_has_control(header->value))
            return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the %s header holds a control character",
                        text_has_control(header->name) ? "name of a" : header->name);
    struct curl_slist *lines = curl_slist_append(NULL, "Expect:");
    /* Without a length, a server may answer these methods with 411. */
    if (!call->body && !headers_get(&call->headers, "Content-Length") &&
        text_index((const char *const[]){"POST", "PUT", "PATCH", NULL}, call->method) >= 0)
        lines = curl_slist_append(lines, "Content-Length: 0");
    EACH(header, &call->headers)
        lines = curl_slist_append(lines, text_format(arena, "%s: %s", header->name, header->value));
    arena_defer(arena, release_lines, lines);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, lines);
    return true;
}

static void set_trust(CURL *easy, const char *ca_file)
{
    char *bundle = NULL;
    curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
    if (ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
    /* With a bundle and no folder, libcurl keeps the parsed roots between connections. */
    if (ca_file || bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

static void set_options(CURL *easy, const struct call *call, const struct url *url,
                        struct download *download)
{
    curl_easy_setopt(easy, CURLOPT_URL, call->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(call->method, "HEAD"));
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lakesync/" LAKESYNC_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)(10 * SECOND_MS));
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     (long)(call->timeout_ms ? call->timeout_ms : 30 * SECOND_MS));
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)call->at_most_once);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)call->at_most_once);
    /* Over HTTP/2, libcurl would silently repeat a call whose stream was refused. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, download);
    if (call->no_proxy || host_is_loopback(url->host))
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    if (call->body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body_size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body);
    }
}

static CURLcode perform(struct client *client, CURL *easy)
{
    CURLM *pool = take_pool(client);
    struct curl_waitfd interrupt = {.fd = client->interrupt_fd, .events = CURL_WAIT_POLLIN};
    int running = 0;
    curl_multi_add_handle(pool, easy);
    while (!client->interrupted && curl_multi_perform(pool, &running) == CURLM_OK && running)
        curl_multi_poll(pool, &interrupt, 1, (int)SECOND_MS, NULL);
    const CURLMsg *outcome = curl_multi_info_read(pool, &running);
    CURLcode code = outcome ? outcome->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(pool, easy);
    return_pool(client, pool);
    return code;
}

static void read_reply(CURL *easy, struct download *download, struct reply *out)
{
    struct arena *arena = download->body.arena;
    long status = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    *out = (struct reply){
        .status = (int)status,
        .body = buffer_text(&download->body),
        .body_size = download->body.size,
        .retry_after_ms = clamp_i64(retry_after_s, 0, HOUR_MS / SECOND_MS) * SECOND_MS,
    };
    struct curl_header *header = NULL;
    while ((header = curl_easy_nextheader(easy, CURLH_HEADER, -1, header)))
        LIST_ADD(arena, &out->headers,
                 (struct header){text_copy(arena, header->name), text_copy(arena, header->value)});
}

static bool explain(CURLcode code, const char *host, size_t size_max, struct error *err)
{
    if (code == CURLE_WRITE_ERROR)
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the answer from %s is larger than %zu KiB",
                    host, size_max / KIB);
    error_format(err, ERROR_BAD_UPSTREAM_RESPONSE, "no whole answer from %s: %s", host,
                 curl_easy_strerror(code));
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
        error_format(err, ERROR_BAD_UPSTREAM_RESPONSE,
                     "the TLS certificate of %s cannot be trusted: %s", host,
                     curl_easy_strerror(code));
        err->hint =
            "Check the URL. If a proxy inspects TLS, put its root certificate in LAKESYNC_CA_FILE.";
    } else {
        err->fault = FAULT_PASSING;
        text_store(err->cause, sizeof err->cause, "no_answer");
    }
    return false;
}

static bool send_call(void *self, struct arena *arena, const struct call *call,
                      struct reply *out_reply, struct error *err)
{
    struct client *client = self;
    struct url url;
    if (!url_parse(arena, call->url, &url))
        return FAIL(err, ERROR_BAD_UPSTREAM_RESPONSE, "the URL to call is not valid");
    CURL *easy = curl_easy_init();
    struct download download = {.body.arena = arena,
                                .size_max = call->reply_size_max ? call->reply_size_max : 32 * MIB};
    set_options(easy, call, &url, &download);
    set_trust(easy, client->ca_file);
    bool answered = set_headers(easy, arena, call, err);
    if (answered) {
        CURLcode code = perform(client, easy);
        answered = code == CURLE_OK || explain(code, url.host, download.size_max, err);
    }
    if (answered)
        read_reply(easy, &download, out_reply);
    curl_easy_cleanup(easy);
    return answered;
}

struct transport client_transport(struct client *client)
{
    return (struct transport){.send = send_call, .self = client};
}
