// Holds the page's state, keeps it current, and hands it to the views.

import { hasKey, now, setKey } from "./api.js";
import { askToCancel, askToDeleteWatch, askToForget, askToRetry, askToStart, askToWatch }
  from "./dialogs.js";
import { byId, h, patch } from "./dom.js";
import { showFilters, watchFilters } from "./filters.js";
import { capitalize, dateTime } from "./format.js";
import { assess, NO_VERDICT, verdict } from "./health.js";
import { jobsView, scopeView } from "./jobs.js";
import { loadFacts } from "./load.js";
import { learnNames } from "./names.js";
import { problem, toggleFold } from "./parts.js";
import { may } from "./permissions.js";
import { fragmentOf, route } from "./route.js";
import { VIEWS } from "./views.js";

// A tab in the background keeps its title true. Browsers wake it about once a minute.
const pace = () =>
  document.hidden ? { pollMs: 30_000, freshMs: 150_000 } : { pollMs: 2000, freshMs: 15_000 };

let seen = null; // The last whole reading: see read().
let failure = null; // Why the latest reading failed.
let round = 0; // Answers to an earlier round are dropped.
let pollTimer;
let staleTimer;
let openView = route().view;
let cameFrom = "overview"; // The view that Back leads to.

// For each view, where the reader was in it last. `cursors` has one for each earlier page of jobs.
const visits = { overview: { fragment: "", cursors: [] } };

// 403 is the answer to an Entra token that names no caller.
const needsKey = () => failure?.status === 401 || (failure?.status === 403 && hasKey());

function currentReading() {
  const { view, id } = route();
  return seen?.[view]?.id === id ? seen[view] : null;
}

/** A view starts afresh if its id or its filters have changed. */
function currentVisit() {
  const [{ view }, fragment] = [route(), location.hash];
  if (visits[view]?.fragment !== fragment) visits[view] = { fragment, cursors: [] };
  return visits[view];
}

async function refresh() {
  const thisRound = ++round;
  clearTimeout(pollTimer);
  render(); // After a sleep or a spell in the background, what is on show is stale.
  try {
    const reading = await read();
    if (thisRound !== round) return;
    [seen, failure] = [reading, null];
    clearTimeout(staleTimer);
    staleTimer = setTimeout(render, pace().freshMs);
  } catch (error) {
    if (thisRound !== round) return;
    failure = error;
  }
  if (needsKey()) askForKey();
  else pollTimer = setTimeout(refresh, pace().pollMs);
  render();
}

/** Each view's last reading is kept under its name, so that going back shows it at once. */
async function read() {
  const [atMs, { view, id, ...rest }, { cursors }] = [Date.now(), route(), currentVisit()];
  const facts = await loadFacts();
  const reading = await VIEWS[view].load({ ...rest, id, cursors, facts }, seen?.[view]);
  learnNames(facts.endpoints);
  return { ...seen, atMs, facts, health: assess(facts, now()), [view]: { ...reading, id } };
}

function askForKey() {
  patch(byId("key-error"), hasKey() && problem({ message: failure.message }));
  setKey(null);
  seen = null;
  currentVisit().cursors = [];
  const parts = ["summary", "endpoints", "workspaces", "items", "watches", "scope", "jobs"];
  for (const id of [...parts, "endpoint", "watch", "job"]) patch(byId(id));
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
  const fresh = Boolean(seen) && !failure && Date.now() - seen.atMs < pace().freshMs;
  const isOut = Boolean(failure) && !needsKey();
  const [{ view, filters }, reading] = [route(), currentReading()];
  const headline = fresh ? verdict(seen.facts, seen.health) : NO_VERDICT;
  document.body.classList.toggle("stale", !fresh);
  document.title = [
    (seen || failure) && headline.needsAttention && `⚠ ${headline.text}`,
    reading && VIEWS[view].name(reading),
    "lakesync",
  ].filter(Boolean).join(" · ");
  byId("liveness").textContent = fresh ? "Live" : isOut ? "Offline" : failure ? "" : "Connecting";
  byId("key-form").hidden = !failure || isOut;
  byId("forget-key").hidden = !seen || !hasKey();
  byId("open-sync").hidden = !seen || !may(seen.facts.caller, "sync");
  byId("back").hidden = !seen || view === "overview";
  byId("job-list").hidden = !reading?.page;
  for (const name of Object.keys(VIEWS)) byId(name).hidden = !seen || name !== view;
  patch(byId("outage"), isOut && outageView());
  if (!seen) return;
  const { facts, health } = seen;
  VIEWS[view].show(reading, { facts, health, filters, caller: facts.caller, verdict: headline });
  patch(byId("scope"), scopeView(filters));
  if (reading?.page) patch(byId("jobs"), jobsView(reading.page, filters, health));
}

function showWayBack() {
  byId("back").href = visits[cameFrom].fragment || "#";
  byId("back").textContent = `← ${capitalize(cameFrom)}`;
}

/** Going back to a view returns to the link by which the reader left it. */
function navigate() {
  const [left, { view, filters }] = [openView, route()];
  const { top = 0, link } = view === left ? {} : currentVisit();
  if (view !== left && visits[left]) {
    visits[left].top = scrollY;
    visits[left].link = document.activeElement.getAttribute("href");
    cameFrom = view === "job" || (view === "watch" && left === "endpoint") ? left : "overview";
  }
  openView = view;
  showWayBack();
  showFilters();
  refresh();
  if (view === left && view !== "job") return;
  const links = document.querySelectorAll(`a[href="${CSS.escape(link)}"]`);
  const focus = [...links].find((each) => each.offsetParent) ?? byId("back");
  focus.focus({ preventScroll: true });
  if (filters.label && !link) byId("job-list").scrollIntoView();
  else scrollTo(0, top);
}

/** `next` is the cursor of the page after the `kept` ones, if that is wanted. */
function turnPage(kept, ...next) {
  const visit = currentVisit();
  visit.cursors = [...visit.cursors.slice(0, kept), ...next];
  refresh();
}

const openJob = (job) => (location.hash = fragmentOf({ job: job.id }));
const goBack = () => byId("back").click();

const ACTIONS = {
  newer: ({ page }) => turnPage(page.number - 2),
  older: ({ page }) => turnPage(page.number - 1, page.next),
  sync: () => askToStart("sync", null, openJob),
  syncEndpoint: ({ endpoint }) => askToStart("sync", endpoint, openJob),
  check: ({ endpoint }) => askToStart("check", endpoint, openJob),
  watch: ({ endpoint }) => askToWatch(endpoint, refresh),
  deleteWatch({ watch, watches }, { name }) {
    if (watch) askToDeleteWatch(watch, goBack);
    else askToDeleteWatch(watches.find((each) => each.name === name), refresh);
  },
  forget: ({ endpoint }) => askToForget(endpoint, goBack),
  retry: ({ job }) => askToRetry(job, openJob),
  cancel: ({ job }) => askToCancel(job, refresh),
  fold(reading, { name }) {
    toggleFold(name);
    render();
  },
};

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]:not([aria-disabled=true])");
  if (button) ACTIONS[button.dataset.action](currentReading(), button.dataset);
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
watchFilters(refresh);
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", navigate);
history.scrollRestoration = "manual";
showWayBack();
showFilters();
refresh();
