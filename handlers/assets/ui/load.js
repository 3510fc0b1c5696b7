// Reads what the views show.

import { get, list } from "./api.js";
import { hasEnded } from "./health.js";

const JOBS_PER_PAGE = 15;
const LIST_LIMIT = 200;
const LIST_PAGES = 5;
const FAILURES_READ = 100;
const JOB_ID = /^[0-9a-f-]{36}$/i;

/** A refusal with this status is an answer in itself. */
const tolerate = (status, meaning) => (error) => {
  if (error.status !== status) throw error;
  return meaning(error);
};

/** What health.js needs, whatever the filters say. `complete` is false if a list was cut short. */
export async function loadFacts() {
  // This goes first and alone, so that a missing key costs one refusal.
  const endpoints = await list("endpoints", LIST_PAGES, { limit: LIST_LIMIT });
  const [queued, running, failed, unready] = await Promise.all([
    list("jobs", LIST_PAGES, { status: "queued", limit: LIST_LIMIT }),
    list("jobs", LIST_PAGES, { status: "running", limit: LIST_LIMIT }),
    list("jobs", 1, { status: "failed", limit: FAILURES_READ }),
    get("readyz").then(() => null, tolerate(503, (error) => error)),
  ]);
  const unfinished = new Map([...queued.items, ...running.items].map((job) => [job.id, job]));
  return {
    endpoints: endpoints.items,
    unfinishedJobs: [...unfinished.values()],
    failedJobs: failed.items,
    unready,
    complete: endpoints.complete && queued.complete && running.complete,
  };
}

export const loadPage = (filters, cursor) =>
  get("jobs", { ...filters, cursor, limit: JOBS_PER_PAGE });

/** null if there is no such job. `known` is returned if it is that job and can no longer change. */
export async function loadJob(id, known) {
  if (!JOB_ID.test(id)) return null;
  if (known?.id === id && hasEnded(known) && known.callback?.status !== "pending") return known;
  return get(`jobs/${id}`).catch(tolerate(404, () => null));
}
