// Reads what the views show.

import { get, list } from "./api.js";
import { hasEnded, withWatches } from "./health.js";
import { may } from "./permissions.js";

const JOBS_PER_PAGE = 15;
const LIST_LIMIT = 200;
const LIST_PAGES = 5;
const WATCHES_READ = 10; // In full, for one list.
const GUID = /^[0-9a-f-]{36}$/;
const WATCH_NAME = /^[\w-]+$/;

/** A refusal with this status is an answer in itself. */
const tolerate = (status, meaning) => (error) => {
  if (error.status !== status || !error.code) throw error;
  return meaning(error);
};

const listAll = (path, member, parameters) =>
  list(path, member, LIST_PAGES, { ...parameters, limit: LIST_LIMIT });

/** With its `endpoints`. null if this caller has no such watch. */
export const loadWatch = async (name, caller) =>
  WATCH_NAME.test(name) && may(caller, "watch")
    ? get(`watches/${name}`).catch(tolerate(404, () => null))
    : null;

/** The first few that cannot look have their `endpoints`, which say where. */
async function loadWatches(caller) {
  if (!may(caller, "watch")) return [];
  const { watches } = await get("watches");
  const failing = watches.filter((watch) => watch.error).slice(0, WATCHES_READ);
  return Promise.all(watches.map(async (watch) =>
    (failing.includes(watch) && await loadWatch(watch.name, caller)) || watch));
}

/** What the headline needs, whatever the filters say. `complete` is false if a list was cut. */
export async function loadFacts() {
  // This goes first and alone, so that a missing key costs one refusal.
  const caller = await get("caller");
  const [endpoints, queued, running, watches, unready] = await Promise.all([
    listAll("endpoints", "endpoints"),
    listAll("jobs", "jobs", { status: "queued" }),
    listAll("jobs", "jobs", { status: "running" }),
    loadWatches(caller),
    get("readyz").then(() => null, tolerate(503, (error) => error)),
  ]);
  const unfinished = new Map([...queued.items, ...running.items].map((job) => [job.id, job]));
  return {
    caller,
    endpoints: endpoints.items,
    unfinishedJobs: [...unfinished.values()],
    watches,
    unready,
    complete: endpoints.complete && queued.complete && running.complete,
  };
}

/** `cursors` has one for each earlier page. A filter that the API does not take is a `refusal`. */
export async function loadPage(filters, cursors) {
  const page = await get("jobs", { ...filters, cursor: cursors.at(-1), limit: JOBS_PER_PAGE })
    .catch(tolerate(400, (refusal) => ({ refusal })));
  return { ...page, number: cursors.length + 1 };
}

/** null if there is no such job. `known` is returned if it is that job and can no longer change. */
export async function loadJob(id, known) {
  if (!GUID.test(id)) return null;
  if (known?.id === id && hasEnded(known) && known.callback?.status !== "pending") return known;
  return get(`jobs/${id}`).catch(tolerate(404, () => null));
}

/**
 * The `endpoint`, its `tables`, `lastJob`, `watches` and `history`, or null if there is no such
 * endpoint. `known` is the reading before, so that a job which this caller cannot see is asked for
 * only once.
 */
export async function loadEndpoint(id, days, facts, known) {
  const [found, history] = !GUID.test(id) ? [] : await Promise.all([
    listAll(`endpoints/${id}`, "tables"),
    get(`endpoints/${id}/history`, { since: `${days * 24}h` }),
  ]).catch(tolerate(404, () => []));
  if (!found) return null;
  const { page: endpoint, items: tables, complete } = found;
  const isHidden = known?.endpoint?.last_job_id === endpoint.last_job_id && !known.lastJob;
  const lastJob = isHidden ? null : await loadJob(endpoint.last_job_id, known?.lastJob);
  const visible = facts.watches.filter((watch) => endpoint.watches.includes(watch.name));
  const watches = (await Promise.all(visible.slice(0, WATCHES_READ)
    .map((watch) => loadWatch(watch.name, facts.caller)))).filter(Boolean);
  return {
    endpoint: withWatches(endpoint, watches),
    history: { ...history, days },
    tables,
    complete,
    lastJob,
    watches,
  };
}
