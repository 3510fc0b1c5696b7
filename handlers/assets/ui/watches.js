// Watches: the list of all, one in full, and those of one endpoint.

import { h } from "./dom.js";
import { count, dateTime, period } from "./format.js";
import { placeName, watchTargets } from "./names.js";
import { action, badge, endpointLink, exactly, fact, fold, jobLink, lag, lagNote, panel, problem,
  requestView, table, title, watchLink, when } from "./parts.js";
import { fragmentOf } from "./route.js";

const WATCHES_SHOWN = 5;
const ENDPOINTS_SHOWN = 20;

const errorsFirst = (list) => [...list].sort((a, b) => Boolean(b.error) - Boolean(a.error));

const deleteButton = ({ name }) => action("deleteWatch", "Delete watch", { "data-name": name });

/** A damaged watch has no request. */
function schedule({ request }) {
  if (!request) return null;
  return [
    fact("Looks every", period(request.every_seconds)),
    fact("Syncs after",
      `${period(request.quiet_seconds)} of quiet, or ${period(request.max_delay_seconds)}`),
    fact("Late after", request.max_lag_seconds && period(request.max_lag_seconds)),
    fact("Tables", request.tables?.join(", ")),
    fact("Ignores", request.ignore_tables?.join(", ")),
  ];
}

/** `state` is the watch itself, or its entry for one endpoint. */
const facts = (watch, state) =>
  h("dl.facts",
    fact("Last look at all tables", state.last_look_at ? exactly(state.last_look_at) : "Never"),
    fact("Last job", state.last_job_id && [
      jobLink({ id: state.last_job_id }, "Open"), " · ",
      h("a", { href: fragmentOf({ label: `watch:${watch.name}` }) }, "All its jobs"),
    ]),
    fact("Tables behind", state.tables_behind && `${state.tables_behind} of ${state.tables}`),
    fact("Next retry", state.retry_at && dateTime(state.retry_at)),
    schedule(watch));

function row(key, status, name, text, state) {
  return h("tr", { "data-key": key },
    h("td.status", badge(status)),
    h("td.name", name),
    h("td.result", h("p.clamped", {}, state.error?.message ??
      [text, state.behind_since && [" · ", lag(state.behind_since)]])),
    h("td.synced", state.last_look_at ? when(state.last_look_at) : "never"));
}

export function watchesView(watches) {
  const [shown, more] = fold("watches", errorsFirst(watches), WATCHES_SHOWN);
  return h("div.card",
    table("watches", ["Status", "Watch", "Covers", "Last look"], shown.map((watch) =>
      row(watch.name, watch.status, watchLink(watch.name), watchTargets(watch), watch))),
    more);
}

function endpointRow(entry, health) {
  const endpoint = health.endpoints.find((each) => each.sql_endpoint_id === entry.sql_endpoint_id);
  const name = endpoint ? endpointLink(entry, placeName(entry)) : placeName(entry);
  const status = endpoint?.watched ? endpoint.health : "starting";
  return row(entry.sql_endpoint_id, status, name, count(entry.tables, "table"), entry);
}

export function watchView({ watch }, { health }) {
  const [shown, more] = fold(`watch ${watch.name}`, errorsFirst(watch.endpoints), ENDPOINTS_SHOWN);
  return [
    title(watch.name, badge(watch.status),
      `A watch on ${watchTargets(watch)}, set by ${watch.caller}`, deleteButton(watch)),
    watch.error && problem(watch.error, "warn"),
    h("div.panel.card", facts(watch, watch)),
    shown.length > 0 && panel("Endpoints", null,
      table("watches", ["Health", "Endpoint", "Tables", "Last look"],
        shown.map((entry) => endpointRow(entry, health))),
      more, watch.behind_since && lagNote()),
    requestView(watch.name, watch.request),
  ];
}

/** A panel for each watch of the `endpoint`. `watches` are those that the caller may see. */
export function watchPanels({ endpoint, watches }) {
  return watches.map((watch) => {
    const entries =
      watch.endpoints.filter((each) => each.sql_endpoint_id === endpoint.sql_endpoint_id);
    const [entry = {}] = errorsFirst(entries);
    const error = entry.error ?? watch.error;
    return h("section.watch.panel.card", { "data-key": `watch ${watch.name}` },
      h("header", h("h2", "Watch ", watchLink(watch.name)), badge(watch.status),
        deleteButton(watch)),
      error && !endpoint.error?.message.endsWith(error.message) && problem(error, "warn"),
      facts(watch, entry));
  });
}
