// What happened to one target, in order, with each step's share of the job's time.

import { now } from "./api.js";
import { h } from "./dom.js";
import { activity, capitalize, count, dateTime, duration, remark, timeOfDay } from "./format.js";
import { icon, jobLink, toneOf } from "./parts.js";

function refreshStep(refresh, target, endMs) {
  const { fault, shared_with, operation_id, request_id } = refresh;
  const isOpen = !refresh.finished_at && target.stage === "refreshing";
  const untilMs = refresh.finished_at ? Date.parse(refresh.finished_at) : endMs;
  return {
    tone: fault ? "warn" : isOpen ? "busy" : "plain",
    title: isOpen ? activity(target) : fault ? "Refresh met a fault" : "Refresh",
    atMs: refresh.sent_at ? Date.parse(refresh.sent_at) : untilMs,
    untilMs,
    notes: [
      fault && remark(fault),
      shared_with && `Shared with ${count(shared_with, "other target")}`,
      operation_id && `Operation ${operation_id}`,
      request_id && !fault?.message?.includes(request_id) && `Request ${request_id}`,
    ],
  };
}

function steps(job, target, startMs, endMs) {
  const refreshes = target.refreshes.map((refresh) => refreshStep(refresh, target, endMs));
  const all = [
    { tone: "plain", title: "Accepted", atMs: startMs, untilMs: refreshes[0]?.atMs },
    ...refreshes,
  ];
  const atMs = refreshes.at(-1)?.untilMs ?? startMs;
  if (target.stage === "done") {
    // Only the job's end has a time, and that is this target's if there is no other.
    const doneMs = job.summary.targets === 1 ? endMs : null;
    all.push({ tone: toneOf(target.status), title: capitalize(target.status), atMs: doneMs });
  } else if (all.at(-1).tone !== "busy") {
    all.push({ tone: "busy", title: activity(target), atMs, untilMs: endMs });
  }
  const other = target.waiting_for?.job_id;
  if (other) (all.at(-1).notes ??= []).push(["Sent for ", jobLink({ id: other }, "another job")]);
  return all;
}

export function timeline(job, target) {
  const startMs = Date.parse(job.created_at);
  const endMs = job.finished_at ? Date.parse(job.finished_at) : now();
  const percent = (ms) => (100 * ms) / Math.max(1, endMs - startMs);
  const span = ({ atMs, untilMs }) =>
    h("svg.span", { "aria-hidden": "true" }, h("rect", {
      x: `${Math.min(99, percent(atMs - startMs))}%`,
      width: `${Math.max(1, percent(untilMs - atMs))}%`,
      height: "100%",
      rx: 3,
    }));
  return h("ol.timeline", { "aria-label": "Timeline" },
    steps(job, target, startMs, endMs).map((step) =>
      h(`li.step.${step.tone}`,
        h("span.dot", step.tone !== "plain" && icon(step.tone)),
        h("div.what", h("strong", step.title),
          step.notes?.filter(Boolean).map((note) => h("p.muted", note))),
        step.atMs && h("time.muted", { title: dateTime(step.atMs) }, timeOfDay(step.atMs)),
        step.untilMs && [span(step), h("span.took", duration(step.untilMs - step.atMs))])));
}
