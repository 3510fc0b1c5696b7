/* The replies of the virtual OneLake: DFS listings, and the files of Delta logs. */
#pragma once
#include "cloud.h"

void answer_listing(const struct tenant *tenant, struct exchange *exchange);
/* For GET, also of a range, and for HEAD. */
void answer_file(const struct tenant *tenant, struct exchange *exchange);
