/* Pipelines that ask for syncs of every shape. Nothing happens while the service is down. */
#pragma once
#include "ledger.h"

/* One job that includes this lakehouse. */
void callers_submit(struct ledger *ledger, struct lakehouse *lakehouse);
/* Cancels one of the latest jobs, whether it has ended or not. */
void callers_cancel(struct ledger *ledger);
