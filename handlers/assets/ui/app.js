// Holds the page's state, keeps it current, and hands it to the views.

import { hasKey, now, setKey } from "./api.js";
import { askToCancel, askToSync } from "./dialogs.js";
import { byId, h, patch } from "./dom.js";
import { endpointsView } from "./endpoints.js";
import { dateTime } from "./format.js";
import { assess } from "./health.js";
import { jobView } from "./job.js";
import { jobsView, workspaceOptions } from "./jobs.js";
import { loadFacts, loadJob, loadPage } from "./load.js";
import { empty, problem, toggleFold } from "./parts.js";
import { summaryView } from "./summary.js";

const POLL_MS = 2000;
const FRESH_MS = 15_000;

let seen = null; // The last whole reading: see read().
let failure = null; // Why the latest reading failed.
let cursors = []; // One for each page of jobs before this one.
let round = 0; // Answers to an earlier round are dropped.
let pollTimer;
let staleTimer;
let departure = null; // Where the reader left the overview.

const wantedJobId = () => new URLSearchParams(location.hash.slice(1)).get("job");
const filters = () => Object.fromEntries(new FormData(byId("filters")));
// 403 is the answer to an Entra token that names no caller.
const needsKey = () => failure?.status === 401 || (failure?.status === 403 && hasKey());

async function refresh() {
  const thisRound = ++round;
  clearTimeout(pollTimer);
  render(); // After a sleep or a spell in the background, what is on show is stale.
  if (document.hidden) return;
  try {
    const reading = await read();
    if (thisRound !== round) return;
    [seen, failure] = [reading, null];
    clearTimeout(staleTimer);
    staleTimer = setTimeout(render, FRESH_MS);
  } catch (error) {
    if (thisRound !== round) return;
    failure = error;
  }
  if (needsKey()) askForKey();
  else pollTimer = setTimeout(refresh, POLL_MS);
  render();
}

async function read() {
  const [atMs, jobId] = [Date.now(), wantedJobId()];
  const facts = await loadFacts();
  const more = jobId
    ? { jobId, job: await loadJob(jobId, seen?.job) }
    : { page: await loadPage(filters(), cursors.at(-1)), pageNumber: cursors.length + 1 };
  return { ...seen, atMs, facts, health: assess(facts, now()), ...more };
}

function askForKey() {
  patch(byId("key-error"), hasKey() && problem({ message: failure.message }));
  setKey(null);
  [seen, cursors] = [null, []];
  byId("filters").reset();
  for (const id of ["summary", "endpoints", "jobs", "job", "workspaces"]) patch(byId(id));
  render();
  byId("key").focus();
}

function outageView() {
  const hint = "Check that it is running. This page keeps trying.";
  return h("div.problem.warn",
    h("strong", failure.code ? "lakesync cannot give its status" : "lakesync cannot be reached"),
    h("p", `${failure.message} ${failure.hint ?? hint}`),
    seen && h("p", `Last heard from: ${dateTime(seen.atMs)}`));
}

function render() {
  const fresh = Boolean(seen) && !failure && Date.now() - seen.atMs < FRESH_MS;
  const isOut = Boolean(failure) && !needsKey();
  const jobId = wantedJobId();
  document.body.classList.toggle("stale", !fresh);
  byId("liveness").textContent = fresh ? "Live" : isOut ? "Offline" : failure ? "" : "Connecting";
  byId("key-form").hidden = !failure || isOut;
  byId("forget-key").hidden = !seen || !hasKey();
  byId("open-sync").hidden = !seen;
  byId("overview").hidden = !seen || Boolean(jobId);
  byId("job-view").hidden = !seen || !jobId;
  patch(byId("outage"), isOut && outageView());
  if (!seen) return;
  if (jobId) renderJob(jobId, seen.health);
  else renderOverview(seen.health, fresh);
}

function renderOverview(health, fresh) {
  const place = { number: seen.pageNumber, filtered: Object.values(filters()).some(Boolean) };
  patch(byId("summary"), summaryView(seen.facts, health, fresh));
  patch(byId("endpoints"), endpointsView(health.rows));
  patch(byId("workspaces"), workspaceOptions(health.rows));
  patch(byId("jobs"), seen.page && jobsView(seen.page, place, health));
}

function renderJob(jobId, health) {
  const missing = empty("No such job", "It may have expired, or belong to another caller.");
  patch(byId("job"), seen.jobId === jobId && (seen.job ? jobView(seen.job, health) : missing));
}

function navigate() {
  const leavesOverview = wantedJobId() && !byId("overview").hidden;
  if (leavesOverview) departure = { focus: document.activeElement, top: scrollY };
  refresh();
  const arrival = wantedJobId() ? { focus: byId("back"), top: 0 } : departure;
  arrival?.focus.focus({ preventScroll: true });
  scrollTo(0, arrival?.top ?? 0);
}

function turnTo(newCursors) {
  cursors = newCursors;
  refresh();
}

const ACTIONS = {
  newer: () => turnTo(cursors.slice(0, seen.pageNumber - 2)),
  older: () => turnTo([...cursors.slice(0, seen.pageNumber - 1), seen.page.next]),
  cancel: () => askToCancel(seen.job, refresh),
  sync({ endpoint }) {
    const row = seen.health.rows.find((each) => each.endpoint.sql_endpoint_id === endpoint);
    askToSync(row?.endpoint, (job) => (location.hash = `job=${job.id}`));
  },
  fold({ name }) {
    toggleFold(name);
    render();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]:not([aria-disabled=true])");
  if (button) ACTIONS[button.dataset.action](button.dataset);
});
byId("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey(byId("key").value.trim());
  event.target.reset();
  refresh();
});
byId("forget-key").addEventListener("click", () => {
  setKey(null);
  location.reload();
});
byId("filters").addEventListener("change", () => turnTo([]));
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", navigate);
history.scrollRestoration = "manual";
refresh();
