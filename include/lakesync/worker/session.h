/* A step's line to Microsoft: a transport that passes the quota gate and adds the token. */
#pragma once
#include "lakesync/fabric/fabric.h"
#include "lakesync/onelake/onelake.h"
#include "lakesync/worker/engine.h"

/* Fabric counts these apart. OneLake has no quota, and takes a token of its own. */
enum bucket { BUCKET_GENERAL, BUCKET_OPERATIONS, BUCKET_SQL, BUCKET_ONELAKE };

struct session {
    const struct engine *engine;
    const char *tenant;
    const char *job_id; /* For logs. */
    enum bucket bucket;
    bool is_optional;    /* Its calls yield when the quota is tight. */
    bool is_prepaid;     /* The next call has drawn on the quota already. */
    bool is_dispensable; /* No job needs its calls, so their refusals hold up no other call. */
};

/* They borrow the session. A call that the quota has no room for fails with FAULT_PACED. */
struct fabric session_fabric(struct session *session);
struct onelake session_onelake(struct session *session, const struct endpoint_ref *ref);

/* Draws for the next call within a transaction of the caller's. */
MUST_USE bool session_prepay(struct tx *tx, struct session *session, struct error *err);

/* For tx_read_ahead: what session_prepay reads. */
void session_read_budget(struct tx *tx, const struct session *session);
