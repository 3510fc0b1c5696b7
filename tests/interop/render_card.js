// Reads a card, and prints what Microsoft's adaptivecards library objects to and what it shows.
const { readFileSync } = require("node:fs");
const { JSDOM } = require("jsdom");

const library = readFileSync(require.resolve("adaptivecards/dist/adaptivecards.js"), "utf8");
const { window } = new JSDOM("", { runScripts: "outside-only" });
// jsdom lacks innerText, through which the library writes plain text.
Object.defineProperty(window.HTMLElement.prototype, "innerText", {
  set(text) {
    this.textContent = text;
  },
});
window.eval(library);
const { AdaptiveCard, SerializationContext, Versions } = window.AdaptiveCards;

const markdown = [];
AdaptiveCard.onProcessMarkdown = (text) => markdown.push(text);

const card = new AdaptiveCard();
const context = new SerializationContext(Versions.v1_4);
card.parse(window.JSON.parse(readFileSync(0, "utf8")), context);
const events = Array.from({ length: context.eventCount }, (_, index) => context.getEventAt(index));
events.push(...card.validateProperties().validationEvents);

console.log(
  JSON.stringify({
    errors: events.map((event) => event.message),
    text: card.render().textContent,
    links: card.getAllActions().map((action) => action.url),
    markdown,
  }),
);
