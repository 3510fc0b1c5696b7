// One job in full.

import { h } from "./dom.js";
import { count, dateTime, jobName, placeKind, placeName, remark, tally } from "./format.js";
import { hasEnded } from "./health.js";
import { elapsed, jobBadge } from "./jobs.js";
import { badge, fold, labels, problem, table, when } from "./parts.js";
import { timeline } from "./timeline.js";

const TARGETS_SHOWN = 20;
const TABLES_SHOWN = 50;
const FINDINGS_SHOWN = 5;

const EVIDENCE = {
  reported: "Fabric’s report says so",
  consistent: "The report agrees with the Delta log",
  visible: "The SQL endpoint lists the table",
  verified: "The SQL endpoint has reached the Delta log’s head",
};

const fact = (term, value) =>
  value && h("div", { "data-key": term }, h("dt", term), h("dd", value));
const idFact = (term, id) => fact(term, id && h("code", id));

/** Jobs that ended under an earlier release lack the last two members. */
function versions({ delta_version, endpoint_version, engine }) {
  return [
    Number.isInteger(delta_version) && `version ${delta_version}`,
    Number.isInteger(endpoint_version) && `endpoint at ${endpoint_version}`,
    engine && `engine ${engine}`,
  ].filter(Boolean).map((text) => h("span.muted", ` · ${text}`));
}

function tableRow({ name, outcome, ignored, evidence, last_synced_at, error, ...rest }) {
  return h("tr",
    h("td.status", ignored ? badge(outcome, "plain") : badge(outcome)),
    h("td.name", h("strong", name), ignored && h("span.muted", " ignored"),
      error && h("p.muted", remark(error))),
    h("td.evidence", { title: EVIDENCE[evidence] }, evidence, versions(rest)),
    h("td.synced", last_synced_at ? when(last_synced_at) : "–"));
}

/** The API puts the problems first. */
function tables(target, key) {
  const [rows, more] = fold(key, target.tables, TABLES_SHOWN);
  if (target.stage !== "done") return h("p.note", "The tables appear when this target is done.");
  return [
    rows.length > 0 &&
      table("tables", ["Outcome", "Table", "Evidence", "Last synced"], rows.map(tableRow)),
    more,
    target.tables_omitted > 0
      ? h("p.note", `${count(target.tables_omitted, "more table")} did not fit in the answer.`)
      : !rows.length && h("p.note", "No tables were reported."),
  ];
}

function findings({ findings = [], findings_omitted }, key) {
  const [shown, more] = fold(`${key} findings`, findings, FINDINGS_SHOWN);
  return [
    shown.map((finding) =>
      problem({ ...finding, code: [finding.table, finding.code].filter(Boolean).join(": ") }, "warn")),
    more,
    findings_omitted > 0 &&
      h("p.note", `${count(findings_omitted, "more finding")} did not fit in the answer.`),
  ];
}

function targetView(job, { target, index }) {
  const alone = job.summary.targets === 1;
  const key = `${job.id} ${index}`;
  return h("details.target.card", { "data-key": key, open: alone || Boolean(target.error) },
    h("summary", h("h2", placeName(target)),
      h("span.muted", target.item_type && placeKind(target)), !alone && badge(target.status)),
    target.error?.message !== job.error?.message && target.error && problem(target.error),
    target.warnings.map((warning) => problem(warning, "warn")),
    findings(target, key),
    timeline(job, target),
    tables(target, key),
    h("dl.facts",
      idFact("Workspace", target.workspace_id),
      idFact("Item", target.item_id),
      idFact("SQL endpoint", target.sql_endpoint_id)));
}

function facts(job) {
  const { callback } = job;
  return h("dl.facts.card",
    fact("Started", dateTime(job.created_at)),
    fact("Duration", elapsed(job)),
    fact("Caller", job.caller),
    fact("Tables", tally(job.summary) || null),
    fact("Findings", job.summary.findings || null),
    fact("Callback", callback &&
      `${callback.host}: ${callback.status}, ${count(callback.attempts, "attempt")}`),
    fact("Labels", Object.keys(job.labels).length > 0 && labels(job)));
}

export function jobView(job, health) {
  const problemsFirst = job.targets.map((target, index) => ({ target, index }))
    .sort((a, b) => Boolean(b.target.error) - Boolean(a.target.error));
  const [targets, more] = fold(job.id, problemsFirst, TARGETS_SHOWN);
  return [
    h("div.title",
      h("div",
        h("div.line", h("h1", jobName(job)), h("span", { role: "status" }, jobBadge(job, health))),
        h("p.muted", "Job ", h("code", job.id))),
      !hasEnded(job) && h("button", { "data-action": "cancel" }, "Cancel job")),
    job.error && problem(job.error, job.status === "canceled" ? "plain" : "bad"),
    facts(job),
    targets.map((each) => targetView(job, each)),
    more,
    job.targets_omitted > 0 &&
      h("p.note", `${count(job.targets_omitted, "more target")} did not fit in the answer.`),
  ];
}
