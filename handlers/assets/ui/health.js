// Sums up the health that the service gives, and finds stuck jobs. No I/O: the time is an argument.

import { count } from "./format.js";
import { byName, placeName } from "./names.js";

const STUCK_AFTER_MS = 2 * 60_000;
// A job may sit out one refresh before its own begins, so twice the usual time is normal.
const STUCK_AFTER_USUAL = 3;
const WORST_FIRST = ["failing", "late", "unknown", "healthy"];

export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

export const isTroubled = (endpoint) => endpoint.health !== "healthy";

const worstFirst = (a, b) =>
  WORST_FIRST.indexOf(a.health) - WORST_FIRST.indexOf(b.health) ||
  byName(placeName(a), placeName(b));

/** A list may leave out some of a large job's targets, so the rest stand in as one. */
function openTargets(job) {
  const open = job.targets.filter((target) => target.stage !== "done");
  return open.length ? open : [{ name: count(job.summary.targets, "target"), refreshes: [] }];
}

/** The service keeps an endpoint healthy through a short fault of its watch. The page does not. */
export function withWatches(endpoint, watches) {
  const isItsFault = (entry) => entry.error && entry.sql_endpoint_id === endpoint.sql_endpoint_id;
  const failed = !isTroubled(endpoint) &&
    watches.map((watch) => watch.endpoints?.find(isItsFault)).find(Boolean);
  return failed
    ? { ...endpoint, health: "unknown", health_since: null, error: failed.error }
    : endpoint;
}

/** The watches that cannot look, except those for which one of `endpoints` says so already. */
function failingWatches(watches, endpoints) {
  const ids = new Set(endpoints.map((endpoint) => endpoint.sql_endpoint_id));
  return watches.filter((watch) => watch.status === "cannot_look" &&
    !watch.endpoints?.some((entry) => entry.error && ids.has(entry.sql_endpoint_id)));
}

/**
 * Returns the `endpoints`, worst first; their `activities` by id, "syncing", "checking" or "stuck";
 * the `stuck` jobs, oldest first; and the `failingWatches`.
 */
export function assess({ endpoints, unfinishedJobs, watches }, nowMs) {
  const usualMs = new Map(endpoints.map((each) => [each.sql_endpoint_id, each.usual_duration_ms]));
  const [activities, stuck] = [new Map(), new Map()];
  for (const job of unfinishedJobs) {
    const ageMs = nowMs - Date.parse(job.created_at);
    const activity = job.kind === "check" ? "checking" : "syncing";
    for (const target of openTargets(job)) {
      const id = target.sql_endpoint_id;
      const overdue = ageMs > Math.max(STUCK_AFTER_MS, STUCK_AFTER_USUAL * (usualMs.get(id) ?? 0));
      if (overdue) stuck.set(job.id, { job, target, ageMs });
      if (overdue || !activities.has(id)) activities.set(id, overdue ? "stuck" : activity);
    }
  }
  return {
    endpoints: endpoints.map((endpoint) => withWatches(endpoint, watches)).sort(worstFirst),
    failingWatches: failingWatches(watches, endpoints),
    activities,
    stuck: [...stuck.values()].sort((a, b) => b.ageMs - a.ageMs),
  };
}

/** ["2 endpoints failing", "1 late"]. Only the first has the noun, if one is given. */
export function countTroubles(endpoints, noun) {
  const healths = endpoints.filter(isTroubled).map((endpoint) => endpoint.health);
  return [...new Set(healths)].map((health, index) => {
    const number = healths.filter((each) => each === health).length;
    return `${noun && index === 0 ? count(number, noun) : number} ${health}`;
  });
}

/** The headline's `text` and `tone`, and whether it `needsAttention`. */
export function verdict({ unready, complete }, { endpoints, stuck, failingWatches }) {
  const troubles = [
    unready && "lakesync cannot take jobs",
    ...countTroubles(endpoints, "endpoint"),
    failingWatches.length && `${count(failingWatches.length, "watch", "watches")} cannot look`,
    stuck.length && `${count(stuck.length, "job")} stuck`,
  ].filter(Boolean);
  const isBad = unready || endpoints.some((endpoint) => endpoint.health === "failing");
  if (troubles.length || !complete) {
    const text = troubles.join(", ") || "Too much to check from here";
    return { text, tone: isBad ? "bad" : "warn", needsAttention: true };
  }
  return endpoints.some((endpoint) => endpoint.last_success_at)
    ? { text: "Nothing is failing or stuck", tone: "good" }
    : { text: "Nothing has synced yet", tone: "plain" };
}

export const NO_VERDICT = { text: "Status unknown", tone: "plain", needsAttention: true };
