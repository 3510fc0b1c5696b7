/* The outbox of each destination of alerts, and what its messages are made from. Each row has a
 * task. */
#pragma once
#include "lakesync/alerts/message.h"
#include "lakesync/alerts/outbox.h"
#include "lakesync/store/store.h"

/* Gives each of the `struct destinations` a row and a task, unless it has them. */
void outboxes_open(struct tx *tx, void *destinations);
/* Blank if the row is absent or damaged, so that all that is wrong is reported again. */
struct outbox outbox_load(struct tx *tx, const char *id);
void outbox_save(struct tx *tx, const char *id, const struct outbox *outbox);
/* For a destination that this replica's settings lack. Deletes the row unless a replica that has it
 * has used it lately, and says whether the row is gone. */
MUST_USE bool outbox_delete_if_unused(struct tx *tx, const char *id);

/* The endpoints within the destination's workspaces that are not healthy or have an alert. */
struct endpoint_statuses outbox_load_statuses(struct tx *tx, const struct destination *destination,
                                              const struct alerts *alerts);
/* Adds the changes to the message, with the names, causes and tables of the first ones. */
void outbox_load_details(struct tx *tx, const struct changes *changes, struct message *message);
