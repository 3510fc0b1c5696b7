// An endpoint's history by the hour: its worst lag, and its syncs.

import { now } from "./api.js";
import { h } from "./dom.js";
import { atMost, count, localTime } from "./format.js";
import { fragmentWith, HISTORY_DAYS } from "./route.js";

const HOUR_MS = 3_600_000;

const hourText = (time) => localTime(time).slice(0, -3);

const describe = ({ hour, syncs, failures, worst_lag_seconds }) =>
  `${hourText(hour)}: ${count(syncs, "sync")}, ${failures} failed` +
  (worst_lag_seconds ? `, lag up to ${atMost(worst_lag_seconds * 1000)}` : "");

/** `layers` maps a class to the member that its bars show. The first sets the scale. */
function chart(name, summary, hours, { firstMs, slots }, layers) {
  const members = Object.entries(layers);
  const highest = Math.max(1, ...hours.map((hour) => hour[members[0][1]]));
  const bar = (hour, kind, value) => {
    const height = Math.max(3, (100 * value) / highest);
    const x = (Date.parse(hour.hour) - firstMs) / HOUR_MS + 0.1;
    return h(`rect.${kind}`, { x, y: 100 - height, width: 0.8, height },
      h("title", describe(hour)));
  };
  const frame = { viewBox: `0 0 ${slots} 100`, preserveAspectRatio: "none" };
  return h("figure",
    h("figcaption", h("strong", name), " ", h("span.muted", summary)),
    h("svg.chart", { ...frame, role: "img", "aria-label": `${name} by the hour: ${summary}` },
      members.map(([kind, member]) =>
        hours.filter((hour) => hour[member] > 0).map((hour) => bar(hour, kind, hour[member])))));
}

const ranges = (days) =>
  h("nav.ranges", { "aria-label": "Length of the history" }, HISTORY_DAYS.map((each) =>
    h("a", { href: fragmentWith({ days: each }), "aria-current": each === days && "true" },
      count(each, "day"))));

/** `hours` are those with any activity in the last `days`. */
export function historyView({ hours: all, days }) {
  const slots = days * 24;
  // The service's time is known here only to the second, so its last hour may be ahead.
  const lastMs = Math.max(now() - (now() % HOUR_MS), ...all.map((each) => Date.parse(each.hour)));
  const axis = { slots, firstMs: lastMs - (slots - 1) * HOUR_MS };
  const hours = all.filter((each) => Date.parse(each.hour) >= axis.firstMs);
  const total = (member) => hours.reduce((sum, hour) => sum + hour[member], 0);
  const [worst] = [...hours].sort((a, b) => b.worst_lag_seconds - a.worst_lag_seconds);
  const worstText = worst?.worst_lag_seconds
    ? `up to ${atMost(worst.worst_lag_seconds * 1000)}, in the hour from ${hourText(worst.hour)}`
    : "none measured";
  return h("section.history.panel.card",
    h("header", h("h2", "History by the hour"), ranges(days)),
    chart("Worst lag", worstText, hours, axis, { lag: "worst_lag_seconds" }),
    chart("Syncs", `${total("syncs")} in all, ${total("failures")} failed`, hours, axis,
      { syncs: "syncs", failures: "failures" }),
    h("p.axis.muted", [axis.firstMs, axis.firstMs + (slots / 2) * HOUR_MS].map((ms) =>
      h("span", hourText(ms))), h("span", "now")));
}
