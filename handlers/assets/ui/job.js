// One job in full.

import { h } from "./dom.js";
import { count, period, tally } from "./format.js";
import { elapsed, jobBadge } from "./jobs.js";
import { jobName, placeKind, placeName } from "./names.js";
import { action, badge, endpointLink, exactly, fact, fold, ids, labels, problem,
  requestView, title } from "./parts.js";
import { mayCancel, mayRetry } from "./permissions.js";
import { findingsView, tablesView } from "./tables.js";
import { timeline } from "./timeline.js";

const TARGETS_SHOWN = 20;
const TABLES_SHOWN = 50;
const WARNINGS_SHOWN = 2;
const NAMES_SHOWN = 10;

const omitted = (number, noun) =>
  number > 0 && h("p.note", `${count(number, `more ${noun}`)} did not fit in the answer.`);

/** The API puts the problems first. A table that a check cannot vouch for may well be current. */
function tables(job, target, key) {
  if (target.stage !== "done") return h("p.note", "The tables appear when this target is done.");
  const isInDoubt = (row) => job.kind === "check" && row.outcome === "unverified";
  const rows = target.tables.map((row) =>
    (isInDoubt(row) ? { ...row, tone: "warn", evidence: null } : row));
  return [
    tablesView(key, rows, TABLES_SHOWN, job.finished_at ? Date.parse(job.finished_at) : undefined),
    omitted(target.tables_omitted, "table") ||
      (!target.tables.length && h("p.note", "No tables were reported.")),
  ];
}

function targetView(job, { target, index }, health) {
  const alone = job.summary.targets === 1;
  const key = `${job.id} ${index}`;
  const [warnings, moreWarnings] = fold(`${key} warnings`, target.warnings, WARNINGS_SHOWN);
  const endpoint = health.endpoints.find((each) => each.sql_endpoint_id === target.sql_endpoint_id);
  return h("details.target.card", { "data-key": key, open: alone || Boolean(target.error) },
    h("summary", h("h2", placeName(target)),
      h("span.muted", target.item_type && placeKind(target)), !alone && badge(target.status)),
    target.error?.message !== job.error?.message && target.error && problem(target.error),
    warnings.map((warning) => problem(warning, "warn")),
    moreWarnings,
    findingsView(key, target.findings ?? []),
    omitted(target.findings_omitted, "finding"),
    timeline(job, target),
    tables(job, target, key),
    h("dl.facts",
      fact("Endpoint now", endpoint && endpointLink(endpoint, badge(endpoint.health))),
      ids(target)));
}

function namedTables({ request }) {
  const names = request?.tables ?? [];
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` +${more}` : "");
}

function facts(job) {
  const { callback } = job;
  return h("dl.facts.card",
    fact("Started", exactly(job.created_at)),
    fact("Duration", elapsed(job)),
    fact("Caller", job.caller),
    fact("Asked for", namedTables(job)),
    fact("Lag allowed", job.request?.max_lag_seconds && period(job.request.max_lag_seconds)),
    fact("Tables", tally(job.summary)),
    fact("Findings", job.summary.findings),
    fact("Callback", callback &&
      `${callback.host}: ${callback.status}, ${count(callback.attempts, "attempt")}`),
    fact("Labels", Object.keys(job.labels).length > 0 && h("div.labels", labels(job))));
}

export function jobView({ job }, { caller, health }) {
  const problemsFirst = job.targets.map((target, index) => ({ target, index }))
    .sort((a, b) => Boolean(b.target.error) - Boolean(a.target.error));
  const [targets, more] = fold(job.id, problemsFirst, TARGETS_SHOWN);
  const isCheck = job.kind === "check";
  const subtitle = [isCheck && "A check, which refreshes nothing · ", "Job ", h("code", job.id)];
  const again = isCheck ? "Check again" : job.status === "succeeded" ? "Run again" : "Retry";
  return [
    title(jobName(job), [jobBadge(job, health), isCheck && h("span.tag", "Check")], subtitle, [
      mayCancel(caller, job) && action("cancel", "Cancel job"),
      mayRetry(caller, job) && action("retry", again),
    ]),
    job.error && problem(job.error, job.status === "canceled" ? "plain" : "bad"),
    facts(job),
    targets.map((each) => targetView(job, each, health)),
    more,
    omitted(job.targets_omitted, "target"),
    requestView(job.id, job.request),
  ];
}
