// What the service would let a caller do, so that the page offers nothing else.

import { hasEnded } from "./health.js";

export const may = (caller, permission) => caller.allow.includes(permission);

/** Whether any target of the job's request sets this member. */
export const asksFor = ({ request }, member) =>
  (request.targets ?? [request]).some((target) => target[member]);

export const mayCancel = (caller, job) =>
  !hasEnded(job) && (job.caller === caller.name || may(caller, "cancel_all"));

export const mayRetry = (caller, job) =>
  hasEnded(job) && Boolean(job.request) && may(caller, "sync") &&
  (may(caller, "recreate") || !asksFor(job, "recreate_tables")) &&
  (may(caller, "test_tables") || !asksFor(job, "create_test_tables"));
