// Tables and findings, as a job and an endpoint both show them.

import { h } from "./dom.js";
import { remark } from "./format.js";
import { badge, fold, lag, lagNote, lasting, problem, table, toneOf, when } from "./parts.js";

const FINDINGS_SHOWN = 5;

const EVIDENCE = {
  reported: "Fabric’s report says so",
  consistent: "The report agrees with the Delta log",
  visible: "The SQL endpoint lists the table",
  verified: "The SQL endpoint has reached the Delta log’s head",
};

/** Jobs that ended under an earlier release lack the last two members. */
function evidenceView({ evidence, delta_version, endpoint_version, engine }) {
  const versions = [
    Number.isInteger(delta_version) && `version ${delta_version}`,
    Number.isInteger(endpoint_version) && `endpoint at ${endpoint_version}`,
    engine && `engine ${engine}`,
  ].filter(Boolean).join(" · ");
  return [evidence, evidence && versions && " · ", h("span.muted", versions)];
}

function tableRow({ name, outcome, tone, ignored, error, ...rest }, atMs) {
  return h("tr", { "data-key": name },
    h("td.status", badge(outcome, ignored ? "plain" : tone ?? toneOf(outcome))),
    h("td.name", h("strong", name), ignored && h("span.muted", " ignored"),
      rest.failing_since && h("span.muted", " · failing", lasting(rest.failing_since)),
      rest.behind_since && h("span.muted", " · ", lag(rest.behind_since, atMs)),
      error && h("p.muted", remark(error))),
    h("td.evidence", { title: EVIDENCE[rest.evidence] }, evidenceView(rest)),
    h("td.synced", rest.last_synced_at ? when(rest.last_synced_at) : "–"));
}

/**
 * `rows` are like a job's tables, and may also have a `tone` and `failing_since`. Their lag is
 * as of `atMs`, or else as of now.
 */
export function tablesView(key, rows, limit, atMs) {
  const [shown, more] = fold(`${key} tables`, rows, limit);
  const headings = ["State", "Table", "Evidence", "Last synced"];
  return [
    rows.length > 0 && table("tables", headings, shown.map((row) => tableRow(row, atMs))),
    more,
    rows.some((row) => row.behind_since) && lagNote(),
  ];
}

export function findingsView(key, findings) {
  const [shown, more] = fold(`${key} findings`, findings, FINDINGS_SHOWN);
  const heading = (finding) => [finding.table, finding.code].filter(Boolean).join(": ");
  return [shown.map((finding) => problem({ ...finding, code: heading(finding) }, "warn")), more];
}
