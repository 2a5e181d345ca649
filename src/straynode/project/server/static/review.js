// One node at a time: from the queue, the audit or the doubtful labels, or opened by its id.

import { chooseClass } from "./chooser.js";
import { button, chip, element, empty, fill, link, meter, number, percent } from "./dom.js";
import { flags, listed, ORIGINS } from "./nodes.js";
import { auditPanel } from "./progress.js";
import { ask, reviewer } from "./server.js";
import { alone, complain, giveVerdict, OTHER, refreshStatus, SKIP, work } from "./work.js";

const FINISHED = {
  review: ["No node is left to review", "Each has a label, was skipped, or is with a colleague."],
  audit: ["No node is left to draw", "Each has a label, was skipped, or is with a colleague."],
  suspects: ["No label looks wrong", "Labels that the other labels contradict would be shown here."],
};

// The following node is fetched while the reviewer reads, so its suggestions lack one verdict.
// That will not do when the verdict names a class. `again` is a node whose verdict was undone.
export const queue = (mode) => async (screen, _, again) => {
  let ahead = null;
  const show = (node) => {
    if (!screen.isConnected) return;
    work.holding = node?.id ?? null;
    ahead = node && ask("next", { reviewer, mode, ahead: true }).catch(() => null);
    if (node) return fill(screen, card(node, mode, advance));
    const finished = empty(...FINISHED[mode]);
    finished.append(link("#progress", "See the progress"));
    return fill(screen, finished);
  };
  const advance = async (afresh) => {
    const node = !afresh && (await ahead);
    const isFree = node && (await ask("take", { reviewer, id: node.id, label: node.label }));
    show(isFree ? node : await ask("next", { reviewer, mode }));
  };
  await (again ? show(again) : advance());
};

export async function opened(screen, values) {
  const show = async () => fill(screen, card(await ask("node", { id: values.get("id") }), "node", show));
  await show();
}

function card(node, mode, advance) {
  const back = { hash: location.hash, node: mode === "node" ? null : node };
  const answer = (choose) => () =>
    alone(async () => {
      const label = await choose();
      if (label === null) return;
      const given = await giveVerdict(node.id, label, back).catch((error) => complain(error, "Not saved"));
      if (!given) return;
      await advance(given.isNew);
      refreshStatus().catch(complain);
    });
  const heading = element(
    "div.line",
    mode === "node" && button("quiet", "← Back", () => history.back()),
    element("h1", { title: node.id }, element("bdi", node.id)),
    node.label !== null && [chip(node.label), element("small", ORIGINS[node.origin])],
    node.skipped && chip("skipped", "guess"),
    mode !== "audit" && flags(node), // an audit measures the flags, so they must not sway it
    mode !== "audit" && node.group_name && element("small.clipped", node.group_name),
  );
  const written = node.text !== node.cleaned && element("div.written", element("h2", "As written"), node.text);
  const text = element("div.text", { dir: "auto", tabIndex: 0 }, node.cleaned || element("span.soft", "(no text)"), written);
  const why = node.why && element("p.why", node.why);
  return element(
    "div.review",
    element("article.panel", heading, why, text, answers(node, answer)),
    element("aside", mode === "audit" && auditPanel("div.panel.compact"), context(node)),
  );
}

function answers(node, answer) {
  const chances = new Map(node.suggestions.map((each) => [each.class, each.confidence]));
  const names = [...new Set([node.suggested_class, ...chances.keys()])].filter(Boolean).slice(0, 5);
  const suggestion = (name, place) => {
    const chance = chances.has(name) && [meter(chances.get(name)), element("small", percent(chances.get(name)))];
    const parts = [element("bdi", { title: name }, name), !place && element("em", "accept with Enter"), chance];
    const made = button("suggestion", parts, answer(() => name), String(place + 1));
    if (!place) made.dataset.key += " Enter a";
    return made;
  };
  const choose = (title, options) => answer(() => chooseClass(title, { first: names, ...options }));
  const last = work.recent[0];
  const named = (verb, name, key) => button("plain.named", [verb, element("bdi", name)], answer(() => name), key);
  return element(
    "div.answers",
    element("h2", "Suggested classes"),
    names.length ? element("div.suggestions", names.map(suggestion)) : element("p.soft", "There is no class yet. Name the first with N."),
    element(
      "div.actions",
      button("plain", "Another class", choose("Choose a class"), "c"),
      button("plain", "New class", choose("Name a new class", { isNew: true }), "n"),
      button("plain", "Other", answer(() => OTHER), "o"),
      button("plain", "Skip", answer(() => SKIP), "s"),
      node.label !== null ? named("Keep ", node.label, "k") : last && named("Again: ", last, "r"),
    ),
  );
}

function context(node) {
  const list = (title, nodes, note) =>
    nodes.length && [element("h2", title, note && element("small", note)), element("ul.nodes", nodes.map((each) => listed(each)))];
  const shown = node.neighbours.length;
  return element(
    "div.panel.context",
    list("Nearest labelled texts", node.nearest) || element("p.soft", "No node has a label yet."),
    list("Linked nodes", node.neighbours, shown < node.degree ? `${shown} of ${number(node.degree)}` : number(shown)),
  );
}
