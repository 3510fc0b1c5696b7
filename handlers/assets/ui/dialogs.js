// What the page can change: jobs, watches, and which endpoints are remembered.

import { get, post, put, remove } from "./api.js";
import { byId, patch } from "./dom.js";
import { capitalize, count } from "./format.js";
import { jobName, placeName, watchTargets } from "./names.js";
import { problem } from "./parts.js";
import { asksFor } from "./permissions.js";

let lastInput = {}; // A name can be refused after the dialog has closed, when its job fails.

/**
 * Shows a dialog until `send` accepts its fields or the reader closes it. Refusals show inside,
 * and so does a remark that `send` returns, which leaves nothing to submit.
 */
function ask(dialog, values, send) {
  const form = dialog.querySelector("form");
  const answer = form.querySelector("[role=alert]");
  const submit = form.querySelector("[type=submit]");
  let sending = false;
  form.reset();
  patch(answer);
  submit.hidden = false;
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  for (const details of form.querySelectorAll("details")) {
    details.open = [...details.querySelectorAll("[name]")].some((field) => field.value);
  }
  form.querySelector("[value=close]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    try {
      const remark = await send(Object.fromEntries(new FormData(form)));
      submit.hidden = Boolean(remark);
      if (remark) patch(answer, problem({ message: remark }, "warn"));
      else dialog.close();
    } catch (error) {
      patch(answer, problem(error));
    }
    sending = false;
  };
  dialog.showModal();
}

function askWhether({ title, text, button, isHarmful }, send) {
  const submit = byId("question").querySelector("[type=submit]");
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  Object.assign(submit, { textContent: button, className: isHarmful ? "danger" : "primary" });
  ask(byId("question"), {}, send);
}

/**
 * Returns a function that posts to `path`. It repeats the Idempotency-Key with the same body, so
 * that trying again after a lost answer makes no second job. Each opening of a dialog needs its
 * own, or it could be answered with a job from before the reader's latest load.
 */
function jobStarter(path) {
  const keys = new Map();
  return (body) => {
    const text = JSON.stringify(body);
    // randomUUID() is missing on plain http.
    if (!keys.has(text)) keys.set(text, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    return post(path, body, { "Idempotency-Key": keys.get(text) });
  };
}

/** Ids, since a name may have changed or be shared by two kinds of item. */
const membersFor = ({ workspace_id, item_id, sql_endpoint_id, tenant_id }) => ({
  workspace: workspace_id,
  ...(item_id ? { item: item_id } : { sql_endpoint: sql_endpoint_id }),
  tenant_id,
});

/** Judging a table that the pipelines ignore would turn the endpoint red. */
const valuesFor = ({ failing_tables }) => ({
  ignore_tables: failing_tables.filter((each) => each.ignored).map((each) => each.name).join(", "),
});

/** The fields that were filled in, and the `endpoint` if there is one. */
const bodyOf = (fields, endpoint) =>
  Object.fromEntries(Object.entries({ ...fields, ...(endpoint && membersFor(endpoint)) })
    .map(([name, value]) => [name, value?.trim()])
    .filter(([, value]) => value));

/** `kind` is "sync" or "check". Without an `endpoint`, it asks for an address and for the kind. */
export function askToStart(kind, endpoint, onStarted) {
  const starters = { sync: jobStarter("sync"), check: jobStarter("check") };
  byId("sync-title").textContent =
    endpoint ? `${capitalize(kind)} ${placeName(endpoint)}` : "Start a sync";
  for (const label of [byId("address"), byId("kind"), byId("tenant")]) {
    label.hidden = label.control.disabled = Boolean(endpoint);
  }
  byId("sync-form").querySelector("[value=fabric]").disabled = kind === "check";
  // Only a sync that reads the Delta logs ends a lag.
  const verify = kind === "sync" && endpoint?.behind_since ? "onelake" : "";
  const values = endpoint ? { ...valuesFor(endpoint), verify } : lastInput;
  ask(byId("sync-dialog"), values, async (input) => {
    if (!endpoint) lastInput = input;
    const { kind: chosen = kind, ...fields } = input;
    const body = { ...bodyOf(fields, endpoint), labels: { from: "status page" } };
    onStarted(await starters[chosen](body));
  });
}

export function askToWatch(endpoint, onSet) {
  const name = placeName(endpoint).replace(/[^\w-]+/g, "-").slice(0, 64);
  byId("watch-title").textContent = `Watch ${placeName(endpoint)}`;
  ask(byId("watch-dialog"), { ...valuesFor(endpoint), name }, async ({ name, ...fields }) => {
    // A PUT would replace it, and leave what it covers unwatched.
    if ((await get("watches")).watches.some((watch) => watch.name === name)) {
      throw new Error(`There is a watch ${name} already. Choose another name, or delete it first.`);
    }
    await put(`watches/${name}`, bodyOf(fields, endpoint));
    onSet();
  });
}

export function askToDeleteWatch(watch, onDeleted) {
  askWhether({
    title: `Delete the watch ${watch.name}?`,
    text: `It covers ${watchTargets(watch)}: ${count(watch.endpoint_count, "endpoint")}. ` +
      "It will no longer sync changes there, or notice when they are late. Its jobs are kept.",
    button: "Delete watch",
    isHarmful: true,
  }, async () => {
    await remove(`watches/${watch.name}`);
    onDeleted();
  });
}

export function askToRetry(job, onStarted) {
  const start = jobStarter(`jobs/${job.id}/retry`);
  const isHarmful = asksFor(job, "recreate_tables");
  askWhether({
    title: `${capitalize(job.kind)} ${jobName(job)} again?`,
    text: [
      "This starts another job with the same request. Whoever waited for this one is not told.",
      isHarmful && "Fabric will drop and rebuild its SQL tables.",
      asksFor(job, "create_test_tables") && "It writes the test tables.",
    ].filter(Boolean).join(" "),
    button: "Start",
    isHarmful,
  }, async () => {
    onStarted(await start());
  });
}

export function askToCancel(job, onAnswer) {
  askWhether({
    title: "Cancel this job?",
    text: "Whoever waits for it is told that it was canceled. " +
      "A refresh that Fabric has begun runs on.",
    button: "Cancel job",
    isHarmful: true,
  }, async () => {
    const { status } = await post(`jobs/${job.id}/cancel`);
    onAnswer();
    return status !== "canceled" && `Too late to cancel: the job had already ${status}.`;
  });
}

export function askToForget(endpoint, onForgotten) {
  askWhether({
    title: `Forget ${placeName(endpoint)}?`,
    text: "For an endpoint that is gone. It leaves this page and the alerts until a job or a " +
      "watch reaches it again. Its jobs are kept, and nothing changes in Fabric.",
    button: "Forget",
    isHarmful: true,
  }, async () => {
    await remove(`endpoints/${endpoint.sql_endpoint_id}`);
    onForgotten();
  });
}
