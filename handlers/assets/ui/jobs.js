// One page of the job list.

import { now } from "./api.js";
import { h } from "./dom.js";
import { withoutFilters } from "./filters.js";
import { activity, count, dateTime, duration, localTime, shorten, tally, zone } from "./format.js";
import { hasEnded } from "./health.js";
import { jobName, workspaceName } from "./names.js";
import { badge, empty, jobLink, labels, problem, table } from "./parts.js";

const LABELS_SHOWN = 4;

export const elapsed = (job) => duration(job.duration_ms ?? now() - Date.parse(job.created_at));

export const jobBadge = (job, health) =>
  badge(!hasEnded(job) && health.stuck.some((each) => each.job.id === job.id)
    ? "stuck"
    : job.status);

function progress(job) {
  if (job.error) return shorten(job.error.message, jobName(job));
  if (hasEnded(job)) return tally(job.summary) || "No tables";
  if (job.targets_omitted) return `${count(job.summary.targets, "target")} in all`;
  const open = job.targets.filter((target) => target.stage !== "done");
  return open.length === 1 ? activity(open[0]) : `${count(open.length, "target")} to go`;
}

function origin(job) {
  const all = labels(job);
  return [
    job.caller !== "anonymous" && h("span.muted", job.caller),
    all.slice(0, LABELS_SHOWN),
    all.length > LABELS_SHOWN && h("span.muted", `+${all.length - LABELS_SHOWN}`),
  ];
}

function row(job, health) {
  const shared = job.targets.some((target) => target.refreshes.some((each) => each.shared_with));
  const { created_at } = job;
  return h("tr", { "data-key": job.id },
    h("td.status", jobBadge(job, health)),
    h("td.name", jobLink(job, jobName(job)), job.kind === "check" && [" ", h("span.tag", "Check")]),
    h("td.result", h("p.clamped", progress(job), shared && h("span.muted", " · shared"))),
    h("td.caller", h("div.labels", origin(job))),
    h("td.started",
      h("time", { datetime: created_at, title: dateTime(created_at) }, localTime(created_at))),
    h("td.took", elapsed(job)));
}

// aria-disabled, unlike disabled, lets a button keep the focus on the last page.
const pageButton = (action, text, enabled) =>
  h("button", { "data-action": action, "aria-disabled": String(!enabled) }, text);

function nothing(page, filters) {
  if (page.next || page.number > 1) return empty("No jobs on this page", "Try those beside it.");
  if (!Object.keys(filters).length) {
    return empty("No jobs yet", "Each sync and check that you may see shows here.");
  }
  return empty("No jobs match",
    filters.item ? "Jobs are found by a lakehouse’s whole name." : "Try fewer filters.");
}

/** Names the filters whose fields are further up the page. */
export const scopeView = (filters) =>
  Object.keys(filters).length > 0 && [
    filters.item && `for ${filters.item} `,
    filters.workspace_id && `in ${workspaceName(filters)} `,
    h("a", { href: withoutFilters() }, "Clear filters"),
  ];

/** `page` is from loadPage(). */
export function jobsView(page, filters, health) {
  if (page.refusal) return problem({ message: page.refusal.message }, "warn");
  const headings =
    ["Status", "Target", "Result", "Caller and labels", `Started (${zone(now())})`, "Duration"];
  return [
    page.jobs.length
      ? h("div.card", table("jobs", headings, page.jobs.map((job) => row(job, health))))
      : nothing(page, filters),
    (page.number > 1 || page.next) &&
      h("nav.pages", { "aria-label": "Pages of jobs" },
        pageButton("newer", "← Newer", page.number > 1),
        h("span.muted", `Page ${page.number}`),
        pageButton("older", "Older →", page.next)),
  ];
}
