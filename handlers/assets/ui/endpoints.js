// A card for each SQL endpoint, problems first.

import { h } from "./dom.js";
import { count, duration, placeKind, placeName, shortId } from "./format.js";
import { badge, empty, fold, jobLink, when } from "./parts.js";

const CARDS_SHOWN = 9;
const TABLES_SHOWN = 3;
const PLOT = { slots: 20, step: 12, barWidth: 9, height: 36 };

// A healthy endpoint keeps its place while it syncs.
const rank = (row) => ({ failing: 0, stuck: 1 })[row.state] ?? 2;
const compare = (a, b) =>
  rank(a) - rank(b) || placeName(a.endpoint).localeCompare(placeName(b.endpoint));

/** Bars from zero, the newest on the right. An empty slot is a stub. */
function plot(refreshes) {
  const { slots, step, barWidth, height } = PLOT;
  const longest = Math.max(1, ...refreshes.map((refresh) => refresh.duration_ms));
  const bars = Array.from({ length: slots }, (_, slot) => {
    const refresh = refreshes.at(slot - slots);
    const size = Math.max(2, (height * (refresh?.duration_ms ?? 0)) / longest);
    const box = { x: slot * step, y: height - size, width: barWidth, height: size, rx: 1 };
    if (!refresh) return h("rect.vacant", box);
    return h(refresh.full ? "rect.full" : "rect.partial", box,
      h("title", `${duration(refresh.duration_ms)}, ${refresh.full ? "all" : "some"} tables`));
  });
  const durations = refreshes.map((refresh) => duration(refresh.duration_ms));
  return h("svg.plot", {
    viewBox: `0 0 ${(slots - 1) * step + barWidth} ${height}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `Recent refreshes, oldest first: ${durations.join(", ") || "none"}`,
  }, bars);
}

function failingTables({ sql_endpoint_id, failing_tables, failing_tables_omitted }) {
  const [tables, more] = fold(sql_endpoint_id, failing_tables, TABLES_SHOWN);
  return h("div.trouble",
    h("ul", tables.map(({ name, since, error }) =>
      h("li", { title: error?.message },
        h("strong", name), " ",
        h("span.muted", error?.code ?? "Failed", " · began ", when(since))))),
    more,
    failing_tables_omitted > 0 &&
      h("p.muted", `${count(failing_tables_omitted, "more table")} not listed`));
}

function trouble({ endpoint, failure }) {
  if (endpoint.failing_tables.length) return failingTables(endpoint);
  return failure &&
    h("div.trouble", jobLink(failure.job, "A job failed"), " ",
      h("span.muted", failure.target.error.code));
}

function card(row) {
  const { endpoint } = row;
  const name = placeName(endpoint);
  const figure = (term, value) => h("div", h("dt", term), h("dd", value));
  const last = endpoint.recent_refreshes.at(-1);
  return h(`li.endpoint.card.${row.state}`, { "data-key": endpoint.sql_endpoint_id },
    h("div",
      h("div.top", h("h3", name), badge(row.state)),
      h("p.muted", { title: `Workspace ${endpoint.workspace_id}` },
        `${placeKind(endpoint)} · workspace ${shortId(endpoint.workspace_id ?? "")}`)),
    trouble(row),
    plot(endpoint.recent_refreshes),
    h("div.bottom",
      h("dl",
        figure("Last success", endpoint.last_success_at ? when(endpoint.last_success_at) : "Never"),
        figure("Usual", last ? duration(endpoint.usual_duration_ms) : "–"),
        figure("Latest", last ? duration(last.duration_ms) : "–")),
      h("button", {
        "data-action": "sync",
        "data-endpoint": endpoint.sql_endpoint_id,
        "aria-label": `Sync ${name}`,
      }, "Sync")));
}

export function endpointsView(rows) {
  if (!rows.length) {
    return empty("No endpoints yet", "Each SQL endpoint appears here once a job has named it.");
  }
  const [shown, more] = fold("endpoints", [...rows].sort(compare), CARDS_SHOWN);
  return [h("ul.endpoints", shown.map(card)), more];
}
