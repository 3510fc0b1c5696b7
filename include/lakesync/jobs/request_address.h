/* An address among a target's members, turned into the members that it stands for. */
#pragma once
#include "lakesync/jobs/request_members.h"

/* Replaces `address`, or an address that was pasted as the item, by the workspace, the item and
 * perhaps the table. Fails if other members contradict it. */
MUST_USE bool members_expand_address(struct arena *arena, struct members *members,
                                     struct error *err);
