// The answer to "is anything failing or stuck?"

import { h } from "./dom.js";
import { activity, capitalize, count, shorten } from "./format.js";
import { isTroubled, NO_VERDICT } from "./health.js";
import { placeName } from "./names.js";
import { endpointLink, fold, icon, jobLink, lag, lasting, toneOf, watchLink } from "./parts.js";
import { may } from "./permissions.js";

const TROUBLES_SHOWN = 5;

const trouble = (key, tone, subject, text, time) =>
  h("li", { "data-key": key }, icon(tone), h("strong", subject), h("span.what", {}, text),
    h("span.muted", {}, time));

const endpointTrouble = (endpoint) =>
  trouble(endpoint.sql_endpoint_id, toneOf(endpoint.health),
    endpointLink(endpoint, placeName(endpoint)),
    endpoint.health === "late" && endpoint.behind_since
      ? ["It is ", lag(endpoint.behind_since), ", which is more than its watch allows"]
      : shorten(endpoint.error?.message ?? capitalize(endpoint.health), placeName(endpoint)),
    [endpoint.health, lasting(endpoint.health_since)]);

const watchTrouble = ({ name, error }) =>
  trouble(`watch ${name}`, "warn", ["Watch ", watchLink(name)], error.message, "cannot look");

/** One line for each place, about its oldest job. */
function stuckTroubles(stuck) {
  const places = new Map();
  for (const each of stuck) {
    const name = placeName(each.target);
    if (places.has(name)) places.get(name).others++;
    else places.set(name, { ...each, others: 0 });
  }
  return [...places].map(([name, { job, target, others }]) =>
    trouble(job.id, "warn", jobLink(job, name),
      [activity(target), others > 0 && ` · ${count(others, "more job")} stuck here`],
      ["stuck", lasting(job.created_at)]));
}

function inventory({ caller, endpoints, unfinishedJobs, complete }) {
  const jobs = unfinishedJobs.length ? count(unfinishedJobs.length, "job") : "no jobs";
  const watched = endpoints.filter((endpoint) => endpoint.watched).length;
  return [
    count(endpoints.length, "endpoint"),
    watched && `${watched} watched`,
    `${jobs}${may(caller, "read_all") ? "" : " of yours"} in progress`,
    !complete && "more were not checked",
  ].filter(Boolean).join(" · ");
}

export function summaryView(facts, health, verdict) {
  const [troubles, more] = fold("troubles", [
    ...(facts.unready ? [trouble("unready", "bad", "Database", facts.unready.message)] : []),
    ...health.endpoints.filter(isTroubled).map(endpointTrouble),
    ...health.failingWatches.map(watchTrouble),
    ...stuckTroubles(health.stuck),
  ], TROUBLES_SHOWN);
  const note = verdict === NO_VERDICT ? "What follows may be out of date." : inventory(facts);
  return h(`div.verdict.card.${verdict.tone}`,
    h("div.headline",
      h("span.emblem", icon(verdict.tone)),
      h("div", h("h1", { "aria-live": "polite" }, verdict.text), h("p.muted", note))),
    troubles.length > 0 && h("ul.troubles", troubles),
    more);
}
