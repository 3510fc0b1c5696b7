/* How sync and doctor are told which items are meant: ADDRESS..., or WORKSPACE and LAKEHOUSE,
 * --item or --sql-endpoint. */
#pragma once
#include <stdio.h>

#include "lakesync/base/json.h"
#include "lakesync/base/text.h"

/* Adds the request's members for them to `body`. Take all other flags out of `arguments` first. */
MUST_USE bool operands_take(struct arena *arena, struct texts *arguments, cJSON *body,
                            struct error *err);
/* Whether the body names an item, and not just a workspace or nothing. */
bool operands_name_item(const cJSON *body);

void operands_print_help(FILE *out);
