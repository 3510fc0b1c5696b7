// Decides what is failing or stuck. No I/O: the time is an argument.

import { jobName } from "./format.js";

const STUCK_AFTER_MS = 2 * 60_000;
// A job may sit out one refresh before its own begins, so twice the usual time is normal.
const STUCK_AFTER_USUAL = 3;
const STRAY_FAILURE_MS = 60 * 60_000;

const timeOf = (text) => (text ? Date.parse(text) : 0);

export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

/** The API lists an endpoint once a refresh of it has ended. Until then, only its jobs tell. */
function withNewcomers(endpoints, jobs) {
  const all = new Map(endpoints.map((endpoint) => [endpoint.sql_endpoint_id, endpoint]));
  for (const target of jobs.flatMap((job) => job.targets)) {
    const id = target.sql_endpoint_id;
    if (!id || all.has(id) || target.status === "succeeded") continue;
    all.set(id, { ...target, recent_refreshes: [], failing_tables: [] });
  }
  return [...all.values()];
}

/** A list may leave out some of a large job's targets, so the rest stand in as one. */
function openTargets(job) {
  const open = job.targets.filter((target) => target.stage !== "done");
  return open.length ? open : [{ name: jobName(job), refreshes: [] }];
}

/** Returns a function that finds a target's row. A target may know only one of its ids. */
function indexRows(rows) {
  const index = new Map(rows.flatMap((row) =>
    [row.endpoint.sql_endpoint_id, row.endpoint.item_id].filter(Boolean).map((id) => [id, row])));
  return (target) => index.get(target.sql_endpoint_id) ?? index.get(target.item_id);
}

/**
 * Marks each endpoint with its latest failure, unless it has succeeded since. Returns the failures
 * that reached no endpoint. Nothing shows when those are mended, so they count for an hour, and
 * after that until anything succeeds.
 */
function noteFailures(jobs, rows, rowOf, nowMs) {
  const lastSuccessMs = Math.max(0, ...rows.map((row) => timeOf(row.endpoint.last_success_at)));
  const strays = new Map();
  for (const job of jobs) {
    const failedMs = timeOf(job.finished_at ?? job.created_at); // Its other targets may run on.
    for (const target of job.targets.filter((each) => each.status === "failed")) {
      const row = rowOf(target);
      if (row) {
        if (failedMs >= timeOf(row.endpoint.last_success_at)) row.failure ??= { job, target };
      } else if (failedMs >= lastSuccessMs || nowMs - failedMs < STRAY_FAILURE_MS) {
        const cause = `${target.error.code} ${target.item_id ?? target.name}`;
        if (!strays.has(cause)) strays.set(cause, { job, target });
      }
    }
  }
  return [...strays.values()];
}

/** Marks the endpoints that jobs wait for. Returns the jobs that are overdue, oldest first. */
function noteWaits(unfinishedJobs, rowOf, nowMs) {
  const stuck = new Map();
  for (const job of unfinishedJobs) {
    const ageMs = nowMs - timeOf(job.created_at);
    for (const target of openTargets(job)) {
      const row = rowOf(target);
      const usualMs = row?.endpoint.usual_duration_ms ?? 0;
      const overdue = ageMs > Math.max(STUCK_AFTER_MS, STUCK_AFTER_USUAL * usualMs);
      if (overdue) stuck.set(job.id, { job, target, ageMs });
      if (row) Object.assign(row, { busy: true, stuck: row.stuck || overdue });
    }
  }
  return [...stuck.values()].sort((a, b) => b.ageMs - a.ageMs);
}

function stateOf({ endpoint, failure, stuck, busy }) {
  if (failure || endpoint.failing_tables.length) return "failing";
  if (stuck) return "stuck";
  if (busy) return "syncing";
  return endpoint.last_success_at ? "healthy" : "unproven";
}

/** Takes the lists as the API gives them, newest first. */
export function assess({ endpoints, failedJobs, unfinishedJobs }, nowMs) {
  const jobs = [...unfinishedJobs, ...failedJobs];
  const rows = withNewcomers(endpoints, jobs).map((endpoint) => ({ endpoint }));
  const rowOf = indexRows(rows);
  const strays = noteFailures(jobs, rows, rowOf, nowMs);
  const stuck = noteWaits(unfinishedJobs, rowOf, nowMs);
  return { rows: rows.map((row) => ({ ...row, state: stateOf(row) })), strays, stuck };
}
