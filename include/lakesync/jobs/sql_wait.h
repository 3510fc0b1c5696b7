/* When a target queries the SQL endpoint, and when it stops. */
#pragma once
#include "lakesync/jobs/target.h"

/* When to send the last query: 5 s before the job's deadline, or half-way there if that is near. */
int64_t sql_wait_last_query_ms(const struct sql_wait *wait, int64_t deadline_at_ms);
/* A catalogue that was asked for from this time on is the last. */
int64_t sql_wait_until_ms(const struct sql_wait *wait, int64_t deadline_at_ms, int64_t wait_max_ms);
/* Notes a catalogue, and sets the time of the next query: at gaps that grow from 1 s to 15 s. */
void sql_wait_take_catalog(struct sql_wait *wait, int64_t asked_at_ms, int64_t until_ms,
                           int64_t now_ms);
