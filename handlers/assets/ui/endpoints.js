// The endpoints, in a card for each workspace, with trouble first.

import { h } from "./dom.js";
import { capitalize, count } from "./format.js";
import { countTroubles, isTroubled } from "./health.js";
import { itemName, placeName, workspaceName } from "./names.js";
import { empty, endpointLink, fold, icon, lag, LAG_MEANING, toneOf, when } from "./parts.js";
import { refreshPlot } from "./plot.js";

const WORKSPACES_SHOWN = 6;
const ENDPOINTS_SHOWN = 6;

function matches(endpoint, { item = "", workspace_id }) {
  const text = item.toLowerCase();
  return (!workspace_id || endpoint.workspace_id === workspace_id.toLowerCase()) &&
    (placeName(endpoint).normalize().toLowerCase().includes(text) ||
      [endpoint.item_id, endpoint.sql_endpoint_id].includes(text));
}

function remarks(endpoint, activity) {
  const ignored = endpoint.failing_tables.filter((table) => table.ignored).length;
  const parts = [
    isTroubled(endpoint) && h("strong", capitalize(endpoint.health)),
    endpoint.error?.code,
    endpoint.behind_since && lag(endpoint.behind_since),
    ignored && `${count(ignored, "ignored table")} failing`,
    activity === "stuck" && "a job is stuck",
  ].filter(Boolean);
  return parts.length > 0 && h("p", parts.map((part, index) => [index > 0 && " · ", part]));
}

function lastFullSuccess({ last_full_success_at, last_success_at }) {
  if (last_full_success_at) return when(last_full_success_at);
  return last_success_at ? "in part" : "never";
}

function row(endpoint, activities) {
  const activity = activities.get(endpoint.sql_endpoint_id);
  const state = isTroubled(endpoint) ? endpoint.health : activity ?? endpoint.health;
  const words = capitalize(state);
  return h(`li.endpoint.${toneOf(state)}`, { "data-key": endpoint.sql_endpoint_id },
    h("span.state", { role: "img", "aria-label": words }, icon(toneOf(state))),
    h("span.name", endpointLink(endpoint, itemName(endpoint)),
      endpoint.watched && h("span.muted", " watched")),
    refreshPlot(endpoint.recent_refreshes),
    h("span.success", lastFullSuccess(endpoint)),
    remarks(endpoint, activity));
}

/** `all` are the workspace's endpoints, and `found` those that match the search. */
function card(all, found, activities) {
  const [worst] = all;
  const isQuiet = (endpoint) => !isTroubled(endpoint) && !endpoint.failing_tables.length;
  const quietLast = [...found].sort((a, b) => isQuiet(a) - isQuiet(b));
  const [shown, more] = fold(`workspace ${worst.workspace_id}`, quietLast, ENDPOINTS_SHOWN);
  const troubles = countTroubles(all).join(", ");
  return h("li.workspace.card", { "data-key": worst.workspace_id },
    h(`header.${troubles ? toneOf(worst.health) : "plain"}`,
      h("h3", { title: worst.workspace_id }, workspaceName(worst)),
      h("span", troubles ? `${troubles} of ${all.length}` : `${all.length} healthy`)),
    h("ul", shown.map((endpoint) => row(endpoint, activities))),
    more);
}

export function endpointsView({ endpoints, activities }, filters) {
  if (!endpoints.length) {
    return empty("No endpoints yet",
      "Each SQL endpoint appears here once a sync or a watch has reached it.");
  }
  const found = endpoints.filter((endpoint) => matches(endpoint, filters));
  if (!found.length) return empty("No endpoints match", "Try another name or workspace.");
  const within = (list, id) => list.filter((endpoint) => endpoint.workspace_id === id);
  const workspaces = [...new Set(found.map((endpoint) => endpoint.workspace_id))];
  const [shown, more] = fold("workspaces", workspaces, WORKSPACES_SHOWN);
  return [
    h("ul.workspaces",
      shown.map((id) => card(within(endpoints, id), within(found, id), activities))),
    more,
    h("p.legend",
      "Bars show how long each refresh took. The time is the last success for all tables.",
      found.some((endpoint) => endpoint.behind_since) && [h("br"), LAG_MEANING]),
  ];
}
