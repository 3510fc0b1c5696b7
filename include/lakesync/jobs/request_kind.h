/* What a sync, a check and a watch each make of a request's members. */
#pragma once
#include "lakesync/jobs/request.h"
#include "lakesync/jobs/request_members.h"

/* Sets the target's mode and its lag. Fails for a member that the kind does not take. */
MUST_USE bool request_kind_read_spec(enum request_kind kind, const struct members *members,
                                     struct target_spec *spec, struct error *err);
/* The same for the members of the whole request, once its labels and callback are read. */
MUST_USE bool request_kind_read_rest(const struct members *members, struct sync_request *request,
                                     struct error *err);
