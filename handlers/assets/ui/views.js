// What each view reads, and how it shows that. route.js says which one is open.

import { byId, patch } from "./dom.js";
import { endpointView } from "./endpoint.js";
import { endpointsView } from "./endpoints.js";
import { showChoices } from "./filters.js";
import { jobView } from "./job.js";
import { loadEndpoint, loadJob, loadPage, loadWatch } from "./load.js";
import { jobName, placeName } from "./names.js";
import { empty } from "./parts.js";
import { HISTORY_DAYS } from "./route.js";
import { summaryView } from "./summary.js";
import { watchesView, watchView } from "./watches.js";

/**
 * Each is named like its element. `load` gets the route with its `cursors` and the headline's
 * `facts`, and the view's reading before. A reading with a `page` has the list of jobs below it.
 * `show` gets no reading until the first has come. `name` is for the tab's title.
 */
export const VIEWS = {
  overview: {
    load: async ({ filters, cursors }) => ({ page: await loadPage(filters, cursors) }),
    show(reading, { facts, health, verdict, filters }) {
      patch(byId("summary"), summaryView(facts, health, verdict));
      patch(byId("endpoints"), endpointsView(health, filters));
      byId("watch-list").hidden = !facts.watches.length;
      patch(byId("watches"), watchesView(facts.watches));
      showChoices(health.endpoints);
    },
    name: () => null,
  },
  endpoint: {
    async load({ id, filters, cursors, facts, days = HISTORY_DAYS[0] }, before) {
      const found = await loadEndpoint(id, days, facts, before);
      return found && { ...found, page: await loadPage({ ...filters, item: id }, cursors) };
    },
    show(reading, context) {
      const missing = empty("No such endpoint",
        "It may have been deleted or forgotten, or lie outside your workspaces.");
      patch(byId("endpoint"),
        reading && (reading.endpoint ? endpointView(reading, context) : missing));
    },
    name: ({ endpoint }) => endpoint && placeName(endpoint),
  },
  watch: {
    load: async ({ id, facts }) => ({ watch: await loadWatch(id, facts.caller) }),
    show(reading, context) {
      const missing = empty("No such watch", "It may have been deleted, or be hidden from you.");
      patch(byId("watch"), reading && (reading.watch ? watchView(reading, context) : missing));
    },
    name: ({ watch }) => watch?.name,
  },
  job: {
    load: async ({ id }, before) => ({ job: await loadJob(id, before?.job) }),
    show(reading, context) {
      const missing = empty("No such job", "It may have expired, or belong to another caller.");
      patch(byId("job"), reading && (reading.job ? jobView(reading, context) : missing));
    },
    name: ({ job }) => job && jobName(job),
  },
};
