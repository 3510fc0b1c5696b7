/* The replies of the virtual Fabric, in the forms that the real one gives them. */
#pragma once
#include "gateway.h"

void answer_error(struct exchange *exchange, int status, const char *code);
/* A 500 that claims there is no use in trying again. */
void answer_not_retriable(struct exchange *exchange);

void answer_workspaces(const struct lake *lake, struct exchange *exchange);
void answer_lakehouses(const struct lake *lake, struct exchange *exchange);
void answer_lakehouse(const struct lake *lake, struct exchange *exchange);

void answer_refresh(const struct lake *lake, struct exchange *exchange);
void answer_operation(const struct lake *lake, struct exchange *exchange);
void answer_result(const struct lake *lake, struct exchange *exchange);
void answer_batch(const struct lake *lake, struct exchange *exchange);
