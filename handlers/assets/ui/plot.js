// How long an endpoint's recent refreshes took.

import { h } from "./dom.js";
import { duration } from "./format.js";

const PLOT = { slots: 20, step: 12, barWidth: 9, height: 36 };

/** Bars from zero, the newest on the right. An empty slot is a stub. */
export function refreshPlot(refreshes) {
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
