// One endpoint in full. Its jobs follow in the list that it shares with the overview.

import { h } from "./dom.js";
import { capitalize, count, duration } from "./format.js";
import { historyView } from "./history.js";
import { byName, placeKind, placeName } from "./names.js";
import { action, badge, exactly, fact, ids, jobLink, lag, panel, problem, title, toneOf }
  from "./parts.js";
import { may } from "./permissions.js";
import { refreshPlot } from "./plot.js";
import { findingsView, tablesView } from "./tables.js";
import { watchPanels } from "./watches.js";

const TABLES_SHOWN = 10;
const PASSES = ["refreshed", "unchanged"];

const lastTarget = ({ endpoint, lastJob }) =>
  lastJob?.targets.find((target) => target.sql_endpoint_id === endpoint.sql_endpoint_id);

function heading({ endpoint }, { caller, health }) {
  const activity = health.activities.get(endpoint.sql_endpoint_id);
  return title(placeName(endpoint), [badge(endpoint.health), activity && badge(activity)],
    placeKind(endpoint), [
      may(caller, "forget") && action("forget", "Forget"),
      may(caller, "watch") && action("watch", "Watch"),
      may(caller, "sync") && [action("check", "Check"), action("syncEndpoint", "Sync")],
    ]);
}

const cause = ({ endpoint }) => endpoint.error && problem(endpoint.error, toneOf(endpoint.health));

/** Only a watch notices a change that no job was asked about. */
function lagText({ behind_since, watched, health }) {
  if (behind_since) return lag(behind_since);
  if (!watched) return "Not watched";
  return health === "healthy" ? "None at the last look" : "Not known";
}

function facts({ endpoint, lastJob, watches }) {
  const { health, health_since, last_success_at, last_full_success_at } = endpoint;
  const latest = endpoint.recent_refreshes.at(-1);
  return h("div.panel.card",
    h("dl.facts",
      fact(`${capitalize(health)} since`, health_since && exactly(health_since)),
      fact("Lag", lagText(endpoint)),
      fact("Watched by", endpoint.watches.length > watches.length && endpoint.watches.join(", ")),
      fact("Last success for all tables",
        last_full_success_at ? exactly(last_full_success_at) : "Never"),
      fact("Last success for some",
        last_success_at !== last_full_success_at && last_success_at && exactly(last_success_at)),
      fact("Last job", lastJob && jobLink(lastJob, capitalize(lastJob.status))),
      latest && [
        fact("Usual refresh", duration(endpoint.usual_duration_ms)),
        fact("Recent refreshes", refreshPlot(endpoint.recent_refreshes)),
      ]),
    h("dl.facts", ids(endpoint)));
}

/**
 * What the endpoint remembers of a table counts, unless it lacks a verdict that the last job has.
 * That job adds only tables that passed: its other rows may be misspelt names.
 */
function tableRows(reading) {
  const passed = lastTarget(reading)?.tables.filter((row) => PASSES.includes(row.outcome)) ?? [];
  const rows = new Map(passed.map((row) => [row.name, { ...row }]));
  for (const table of reading.tables) {
    const state = table.behind_since && table.state === "synced" ? "unverified" : table.state;
    const isUnverified = state === "unverified";
    const row = rows.get(table.name);
    const isJudged = isUnverified && [null, row?.delta_version].includes(table.delta_version);
    const isOutdated = state === "synced" && row?.delta_version === null; // The job read no log.
    if (row && !table.behind_since && (isJudged || isOutdated)) continue;
    rows.set(table.name, {
      ...table,
      outcome: state,
      tone: isUnverified ? "plain" : toneOf(state),
      evidence: state === "synced" ? table.evidence : null,
      last_synced_at: row?.last_synced_at,
    });
  }
  // These may lie beyond the pages that were read.
  for (const { since, ...table } of reading.endpoint.failing_tables) {
    const known = rows.get(table.name);
    const outcome = known?.tone === "bad" ? known.outcome : "failed";
    rows.set(table.name, { ...known, ...table, outcome, tone: "bad", failing_since: since });
  }
  // Any of them may have changed unseen.
  for (const row of rows.values()) {
    if (reading.endpoint.health === "unknown" && row.tone !== "bad") row.tone = "plain";
  }
  const rank = (row) => (row.tone === "bad" ? Number(row.ignored) : row.behind_since ? 2 : 3);
  return [...rows.values()].sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name));
}

function tables(reading) {
  const { endpoint, lastJob, complete } = reading;
  const rows = tableRows(reading);
  const note = lastJob ? "Those that lakesync remembers, and those of the last job"
    : "Those that lakesync remembers. The last job has expired, or is another caller’s.";
  return panel("Tables", note,
    tablesView(endpoint.sql_endpoint_id, rows, TABLES_SHOWN),
    !rows.length && h("p.note", "No tables to show."),
    !complete && h("p.note", `Only the first ${count(reading.tables.length, "table")} were read.`));
}

function findings(reading) {
  const all = [
    ...reading.tables.flatMap((table) => table.findings),
    ...lastTarget(reading)?.findings ?? [],
  ];
  const distinct = new Map(all.map((each) => [`${each.table} ${each.code} ${each.subject}`, each]));
  return distinct.size > 0 && panel("Findings", "What the endpoint drops or cannot read",
    findingsView(reading.endpoint.sql_endpoint_id, [...distinct.values()]));
}

const history = (reading) => historyView(reading.history);

const SECTIONS = [heading, cause, facts, watchPanels, tables, findings, history];

/** `reading` is from loadEndpoint(), and `context` has the `caller` and everyone's `health`. */
export const endpointView = (reading, context) =>
  SECTIONS.map((section) => section(reading, context));
