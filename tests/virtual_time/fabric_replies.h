/* The replies of the virtual Fabric, in the forms that the real one gives them. */
#pragma once
#include "cloud.h"
#include "lakesync/base/json.h"

void answer_json(struct exchange *exchange, int status, const cJSON *body);
void answer_add_header(struct exchange *exchange, const char *name, const char *value);
void answer_error(struct exchange *exchange, int status, const char *code);
/* A 500 that requested there is no use in trying again. */
void answer_not_retriable(struct exchange *exchange);

void answer_workspaces(const struct tenant *tenant, struct exchange *exchange);
void answer_lakehouses(const struct tenant *tenant, struct exchange *exchange);
void answer_lakehouse(const struct tenant *tenant, struct exchange *exchange);
void answer_endpoints(const struct tenant *tenant, struct exchange *exchange);

void answer_refresh(const struct tenant *tenant, struct exchange *exchange);
void answer_operation(const struct tenant *tenant, struct exchange *exchange);
void answer_result(const struct tenant *tenant, struct exchange *exchange);
void answer_batch(const struct tenant *tenant, struct exchange *exchange);
