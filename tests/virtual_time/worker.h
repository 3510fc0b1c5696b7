/* One step as an actor, and its line to the virtual Fabric. */
#pragma once
#include "service.h"

void worker_start(struct service *service, const struct task *task);
