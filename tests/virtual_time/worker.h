/* One step as an actor, and its calls to the virtual cloud. */
#pragma once
#include "service.h"

void worker_start(struct service *service, const struct task *task);
/* A name_cache_scheduler, for a service. */
void worker_list_names(void *service, const char *tenant);
