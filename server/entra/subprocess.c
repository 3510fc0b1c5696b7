#include "lakesync/entra/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lakesync/base/time.h"

enum { OUTPUT, ERRORS, STREAM_COUNT };
enum { EXIT_CHECK_MS = 5 };

/* Blocked and ignored signals outlive exec, and the service has both. */
static void init_attributes(posix_spawnattr_t *attributes)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

/* 0, or the errno. The child leads a process group of its own. */
static int spawn(const char *const *arguments, int output_fd, int errors_fd, pid_t *out_pid)
{
    posix_spawnattr_t attributes;
    init_attributes(&attributes);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors_fd, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int failure = posix_spawnp(out_pid, arguments[0], &actions, &attributes,
                               (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* 0, or the errno. Either way the caller closes the streams. */
static int start(const char *const *arguments, struct pollfd *out_streams, pid_t *out_pid)
{
    int pipes[STREAM_COUNT][2] = {{-1, -1}, {-1, -1}};
    bool has_pipes = pipe2(pipes[OUTPUT], O_CLOEXEC) == 0 && pipe2(pipes[ERRORS], O_CLOEXEC) == 0;
    int failure = has_pipes ? spawn(arguments, pipes[OUTPUT][1], pipes[ERRORS][1], out_pid) : errno;
    for (int i = 0; i < STREAM_COUNT; i++) {
        out_streams[i] = (struct pollfd){.fd = pipes[i][0], .events = POLLIN};
        close_fd(&pipes[i][1]);
    }
    return failure;
}

static void read_stream(struct pollfd *stream, struct buffer *buffer)
{
    if (!stream->revents)
        return;
    char bytes[4096];
    ssize_t size = read(stream->fd, bytes, sizeof bytes);
    if (size > 0)
        buffer_add(buffer, bytes, (size_t)size);
    else if (size == 0 || errno != EINTR)
        close_fd(&stream->fd);
}

/* Reads until the child has ended and been reaped, or has passed a limit and still runs. */
static enum subprocess_end watch(const struct subprocess *subprocess, pid_t pid,
                                 struct pollfd *streams, struct subprocess_result *result)
{
    int64_t deadline_ms = monotonic_ms() + subprocess->timeout_ms;
    for (int64_t left_ms = subprocess->timeout_ms; left_ms > 0;
         left_ms = deadline_ms - monotonic_ms()) {
        bool is_open = streams[OUTPUT].fd >= 0 || streams[ERRORS].fd >= 0;
        int status = -1;
        if (!is_open && waitpid(pid, &status, WNOHANG) != 0)
            return status == 0 ? SUBPROCESS_SUCCEEDED : SUBPROCESS_FAILED;
        if (poll(streams, STREAM_COUNT, is_open ? (int)left_ms : EXIT_CHECK_MS) <= 0)
            continue;
        read_stream(&streams[OUTPUT], &result->output);
        read_stream(&streams[ERRORS], &result->errors);
        if (result->output.size > subprocess->output_size_max ||
            result->errors.size > subprocess->output_size_max)
            return SUBPROCESS_OUTPUT_TOO_LARGE;
    }
    return SUBPROCESS_TIMED_OUT;
}

struct subprocess_result subprocess_run(struct arena *arena, const struct subprocess *subprocess)
{
    struct subprocess_result result = {.output.arena = arena, .errors.arena = arena};
    struct pollfd streams[STREAM_COUNT];
    pid_t pid = 0;
    result.start_errno = start(subprocess->arguments, streams, &pid);
    result.end =
        result.start_errno ? SUBPROCESS_NOT_STARTED : watch(subprocess, pid, streams, &result);
    if (result.end == SUBPROCESS_TIMED_OUT || result.end == SUBPROCESS_OUTPUT_TOO_LARGE) {
        killpg(pid, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    for (int i = 0; i < STREAM_COUNT; i++)
        close_fd(&streams[i].fd);
    return result;
}
