/* Starting a job through the API and following it to its end, in this process or on a server. */
#pragma once
#include "lakesync/cli/sync_answer.h"
#include "lakesync/cli/sync_flags.h"
#include "lakesync/cli/sync_progress.h"

struct follower {
    struct transport transport;
    const char *base_url; /* Every call goes here, whatever an answer says. */
    const char *api_key;  /* Or NULL. */
    int stop_fd;          /* From signals_open. */
    struct sync_progress progress;
    bool was_interrupted; /* A signal came, and the job was asked to cancel. */
};

/* True once the job has ended, however it did. Passing faults are tried again until the job's
 * deadline. The job, and the hint of `err`, live as long as the arena. */
MUST_USE bool sync_follow(struct follower *follower, struct arena *arena,
                          const struct sync_options *options, struct sync_answer *out,
                          struct error *err);
