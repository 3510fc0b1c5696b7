/* The listening socket, and the limit on open files. */
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "adapter.h"

enum {
    CONNECTIONS_MAX = 16 * 1024,
    OTHER_FILES_MAX = 512, /* For the store, upstream calls and lingering sockets. */
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static bool to_socket_address(struct arena *arena, const struct listen_address *address,
                              union socket_address *out)
{
    const char *host = text_equal_nocase(address->host, "localhost") ? "127.0.0.1" : address->host;
    size_t size = strlen(host);
    uint16_t port = htons((uint16_t)address->port);
    if (size > 2 && host[0] == '[' && host[size - 1] == ']') {
        out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = port};
        return inet_pton(AF_INET6, arena_copy(arena, host + 1, size - 2), &out->v6.sin6_addr) == 1;
    }
    out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = port};
    return inet_pton(AF_INET, host, &out->v4.sin_addr) == 1;
}

bool listen_address_parse(struct arena *arena, const char *text, struct listen_address *out)
{
    const char *colon = text ? strrchr(text, ':') : NULL;
    int64_t port = 0;
    if (!colon || !text_to_integer(colon + 1, 0, UINT16_MAX, &port))
        return false;
    *out = (struct listen_address){arena_copy(arena, text, (size_t)(colon - text)), (int)port};
    union socket_address address;
    return to_socket_address(arena, out, &address);
}

static bool bind_and_listen(int fd, union socket_address *address)
{
    int on = 1;
    socklen_t size = sizeof *address;
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           bind(fd, &address->any, size) == 0 && listen(fd, CONNECTIONS_MAX) == 0 &&
           getsockname(fd, &address->any, &size) == 0;
}

int listener_open(struct arena *arena, const struct listen_address *listen_on,
                  const char **out_address, struct error *err)
{
    union socket_address address = {.v6 = {0}};
    if (!to_socket_address(arena, listen_on, &address)) {
        error_format(err, ERROR_INVALID_REQUEST, "%s is not an address.", listen_on->host);
        return -1;
    }
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || !bind_and_listen(fd, &address)) {
        error_format(err, ERROR_INVALID_REQUEST, "Cannot listen on %s:%d (LAKESYNC_LISTEN): %s.",
                     listen_on->host, listen_on->port, strerror(errno));
        if (fd >= 0)
            close(fd);
        return -1;
    }
    uint16_t port = address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port;
    *out_address = text_format(arena, "%s:%d", listen_on->host, ntohs(port));
    return fd;
}

size_t listener_raise_file_limit(void)
{
    const rlim_t wanted = CONNECTIONS_MAX + OTHER_FILES_MAX;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max < wanted ? limit.rlim_max : wanted, limit.rlim_max};
    if (limit.rlim_cur < wanted && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    int64_t files = (int64_t)(limit.rlim_cur < wanted ? limit.rlim_cur : wanted);
    return (size_t)max_i64(files - OTHER_FILES_MAX, files / 2);
}
