// One page of the job list, and the choices of its workspace filter.

import { now } from "./api.js";
import { h } from "./dom.js";
import { activity, count, duration, jobName, placeName, shortId, someOf, tally } from "./format.js";
import { hasEnded } from "./health.js";
import { badge, empty, jobLink, labels, table, when } from "./parts.js";

export const elapsed = (job) => duration(job.duration_ms ?? now() - Date.parse(job.created_at));

export const jobBadge = (job, health) =>
  badge(!hasEnded(job) && health.stuck.some((each) => each.job.id === job.id)
    ? "stuck"
    : job.status);

function progress(job) {
  if (job.error) return job.error.message;
  if (hasEnded(job)) return tally(job.summary) || "No tables";
  if (job.targets_omitted) return `${count(job.summary.targets, "target")} in all`;
  const open = job.targets.filter((target) => target.stage !== "done");
  return open.length === 1 ? activity(open[0]) : `${count(open.length, "target")} to go`;
}

function row(job, health) {
  const shared = job.targets.some((target) => target.refreshes.some((each) => each.shared_with));
  return h("tr", { "data-key": job.id },
    h("td.status", jobBadge(job, health)),
    h("td.name", jobLink(job, jobName(job))),
    h("td.result", { title: progress(job) }, progress(job),
      shared && h("span.muted", " · shared")),
    h("td.caller", job.caller, " ", labels(job)),
    h("td.started", when(job.created_at)),
    h("td.took", elapsed(job)));
}

// aria-disabled, unlike disabled, lets a button keep the focus on the last page.
const pageButton = (action, text, enabled) =>
  h("button", { "data-action": action, "aria-disabled": String(!enabled) }, text);

function nothing(page, { filtered, number }) {
  if (page.next || number > 1) return empty("No jobs on this page", "Try the pages beside it.");
  if (filtered) return empty("No jobs match", "Try another status or workspace.");
  return empty("No jobs yet", "Choose Start a sync, or send ", h("code", "POST /sync"),
    " from a pipeline.");
}

/** `place` has the page's `number`, from 1, and whether the list is `filtered`. */
export function jobsView(page, place, health) {
  const headings = ["Status", "Target", "Result", "Caller", "Started", "Duration"];
  return [
    page.jobs.length
      ? h("div.card", table("jobs", headings, page.jobs.map((job) => row(job, health))))
      : nothing(page, place),
    (place.number > 1 || page.next) &&
      h("nav.pages", { "aria-label": "Pages of jobs" },
        pageButton("newer", "← Newer", place.number > 1),
        h("span.muted", `Page ${place.number}`),
        pageButton("older", "Older →", page.next)),
  ];
}

/** The API gives no workspace's name, so each is described by what it holds. */
export function workspaceOptions(rows) {
  const names = new Map();
  for (const { endpoint } of rows) {
    const id = endpoint.workspace_id;
    if (id) names.set(id, [...(names.get(id) ?? []), placeName(endpoint)]);
  }
  return [
    h("option", { value: "" }, "All workspaces"),
    [...names.keys()].sort().map((id) =>
      h("option", { value: id, "data-key": id },
        `${shortId(id)} (${someOf(names.get(id).sort())})`)),
  ];
}
