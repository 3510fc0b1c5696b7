// Builds and updates elements. Strings only ever become text nodes and attribute values.

const SVG_TAGS = new Set(["svg", "path", "rect", "line", "title"]);

const present = (value) => value !== null && value !== undefined && value !== false;
const flatten = (children) => children.flat(Infinity).filter(present);

export const byId = (id) => document.getElementById(id);

/** h("a.quiet", {href}, "text"). Attributes are optional; null and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (present(value)) element.setAttribute(name, value);
  }
  element.append(...flatten(children));
  return element;
}

/**
 * Makes `parent` show `children`, and touches only what differs, so that focus, selection and
 * scrolling survive. Siblings that come and go need a `data-key`.
 */
export function patch(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, [...h("div", {}, children).childNodes]);
  // Moving an element blurs it.
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
}

/** Names each node by its key, or else by its place among the siblings of its kind. */
function identify(nodes) {
  const counts = new Map();
  return new Map(nodes.map((node) => {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0]}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [`${counts.get(kind)} ${kind}`, node];
  }));
}

function patchChildren(parent, nodes) {
  const existing = identify([...parent.childNodes]);
  const wanted = identify(nodes);
  for (const [name, node] of existing) {
    if (!wanted.has(name)) node.remove();
  }
  let place = parent.firstChild;
  for (const [name, node] of wanted) {
    const kept = existing.get(name);
    if (kept) patchNode(kept, node);
    if (kept === place) place = place.nextSibling;
    else parent.insertBefore(kept ?? node, place);
  }
}

function patchNode(node, model) {
  if (node.isEqualNode(model)) return;
  if (node.nodeType === Node.TEXT_NODE) {
    node.data = model.data;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue; // `open` is the reader's.
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, [...model.childNodes]);
}
