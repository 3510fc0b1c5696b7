/* What a table's folder holds that keeps it from the endpoint. */
#pragma once
#include "lakesync/onelake/delta_log.h"

/* An ordinary table costs no call, and `*out` is then NULL. A refusal is noted as trouble. */
MUST_USE bool folder_notes_read(const struct onelake *onelake, struct arena *arena,
                                struct table_name folder, const struct delta_head *head,
                                const struct folder_notes **out, struct error *err);
const struct folder_notes *folder_notes_copy(struct arena *arena, const struct folder_notes *notes);
