// How a node looks in a list.

import { address, button, chip, counted, element, link, number, percent } from "./dom.js";

export const ORIGINS = { file: "from the file", reviewer: "by a reviewer", llm: "by an LLM" };

export function standing(node) {
  if (node.label !== null) return [chip(node.label), element("small", ORIGINS[node.origin])];
  if (node.predicted_class === null) return element("small", "unlabelled");
  return [chip(node.predicted_class, "guess"), element("small", `predicted, ${percent(node.confidence)}`)];
}

export function flags(node) {
  return [
    node.flagged && chip("flagged", "flag"),
    node.group && link(address("groups", { number: node.group }), `group ${node.group}`),
  ];
}

// A click on the text unfolds it.
export function listed(node, marks, ...actions) {
  const text = element("p.excerpt", { dir: "auto" }, node.text || "(no text)");
  text.onclick = () => getSelection().isCollapsed && text.classList.toggle("open");
  const id = element("a.id", { href: address("node", { id: node.id }), title: node.id }, node.id);
  return element("li", element("div.line", standing(node), marks, id, actions), text);
}

export function showMore({ rows, total }, noun, more) {
  if (rows.length === total) return null;
  const shown = element("small", `${number(rows.length)} of ${counted(total, ...noun)}`);
  return element("div.actions", button("plain", "Show more", () => more(rows.length + 100)), shown);
}
