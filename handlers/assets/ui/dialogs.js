// The two things that the page can change: starting a sync, and canceling a job.

import { post } from "./api.js";
import { byId, patch } from "./dom.js";
import { placeName } from "./format.js";
import { problem } from "./parts.js";

/** Shows a dialog until `send` accepts its fields or the reader closes it. Refusals show inside. */
function ask(dialog, values, send) {
  const form = dialog.querySelector("form");
  const refusal = form.querySelector("[role=alert]");
  let sending = false;
  form.reset();
  patch(refusal);
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value ?? "";
  form.querySelector("[value=close]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    try {
      await send(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      patch(refusal, problem(error));
    }
    sending = false;
  };
  dialog.showModal();
}

const valuesFor = (endpoint) => ({
  workspace: endpoint.workspace_id,
  kind: endpoint.item_id ? "item" : "sql_endpoint",
  which: endpoint.item_id ?? endpoint.sql_endpoint_id,
  tenant_id: endpoint.tenant_id,
});

/** `endpoint` is optional, and fills in the form. */
export function askToSync(endpoint, onStarted) {
  byId("sync-title").textContent = endpoint ? `Sync ${placeName(endpoint)}` : "Start a sync";
  ask(byId("sync-dialog"), endpoint ? valuesFor(endpoint) : {}, async (fields) => {
    const { kind, which, ...rest } = fields;
    const members = Object.entries({ ...rest, [kind]: which })
      .map(([name, value]) => [name, value.trim()])
      .filter(([, value]) => value);
    const labels = { from: "status page" };
    onStarted(await post("sync", { ...Object.fromEntries(members), labels }));
  });
}

export function askToCancel(job, onCanceled) {
  ask(byId("cancel-dialog"), {}, async () => onCanceled(await post(`jobs/${job.id}/cancel`)));
}
