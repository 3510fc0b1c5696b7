// The answer to "is anything failing or stuck?"

import { h } from "./dom.js";
import { activity, count, duration, placeName, someOf } from "./format.js";
import { fold, icon, jobLink, when } from "./parts.js";

const FINDINGS_SHOWN = 5;

const finding = (key, tone, subject, text, time) =>
  h("li", { "data-key": key }, icon(tone), h("strong", subject), h("span.what", {}, text),
    h("span.muted", {}, time));

const failureFinding = (key, { job, target }) =>
  finding(key, "bad", jobLink(job, placeName(target)), target.error.message,
    job.finished_at && when(job.finished_at));

function endpointFinding({ endpoint, failure }) {
  if (failure) return failureFinding(endpoint.sql_endpoint_id, failure);
  const names = endpoint.failing_tables.map((table) => table.name);
  const total = names.length + endpoint.failing_tables_omitted;
  return finding(endpoint.sql_endpoint_id, "bad", placeName(endpoint),
    `${count(total, "failing table")}: ${someOf(names, total)}`);
}

const stuckFinding = ({ job, target, ageMs }) =>
  finding(job.id, "warn", jobLink(job, placeName(target)), activity(target),
    `for ${duration(ageMs)}`);

function verdict(facts, failing, { rows, strays, stuck }) {
  const troubles = [
    facts.unready && "lakesync cannot take jobs",
    failing.length && `${count(failing.length, "endpoint")} failing`,
    strays.length && `${count(strays.length, "sync")} could not start`,
    stuck.length && `${count(stuck.length, "job")} stuck`,
  ].filter(Boolean);
  const onlyStuck = troubles.length === 1 && stuck.length;
  if (troubles.length) return [onlyStuck ? "warn" : "bad", troubles.join(", ")];
  if (!facts.complete) return ["warn", "Too much to check from here"];
  if (rows.some((row) => row.endpoint.last_success_at)) {
    return ["good", "Nothing is failing or stuck"];
  }
  return ["plain", "Nothing has synced yet"];
}

function inventory({ unfinishedJobs, complete }, { rows }) {
  const jobs = unfinishedJobs.length ? count(unfinishedJobs.length, "job") : "no jobs";
  const text = `${count(rows.length, "endpoint")} · ${jobs} in progress`;
  return complete ? text : `${text} · more were not checked`;
}

/** While the facts are not `fresh`, it gives no verdict. */
export function summaryView(facts, health, fresh) {
  const failing = health.rows.filter((row) => row.state === "failing");
  const [tone, headline] = fresh ? verdict(facts, failing, health) : ["plain", "Status unknown"];
  const [findings, more] = fold("findings", [
    ...(facts.unready ? [finding("unready", "bad", "Database", facts.unready.message)] : []),
    ...failing.map(endpointFinding),
    ...health.strays.map((stray) => failureFinding(stray.job.id, stray)),
    ...health.stuck.map(stuckFinding),
  ], FINDINGS_SHOWN);
  return h(`div.verdict.card.${tone}`,
    h("div.headline",
      h("span.emblem", icon(tone)),
      h("div",
        h("h1", { "aria-live": "polite" }, headline),
        h("p.muted", fresh ? inventory(facts, health) : "What follows may be out of date."))),
    findings.length > 0 && h("ul.findings", findings),
    more);
}
