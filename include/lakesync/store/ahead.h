/* The queries that a transaction reads ahead. See tx_read_ahead. */
#pragma once
#include "lakesync/store/driver.h"

void ahead_add(struct tx *tx, const struct statement *statement);
/* Takes it off the list. NULL if it is not there. */
struct query *ahead_take(struct tx *tx, const struct statement *statement);
/* Drops those whose rows `write` may change. */
void ahead_forget(struct tx *tx, const struct statement *write);
/* Asks, in one round trip, those that have no answer yet and `last`, which may be NULL. */
void ahead_ask(struct tx *tx, struct query *last);
