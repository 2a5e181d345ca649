// The groups of flagged nodes, and one verdict for a group once its members have been shown.

import { chooseClass } from "./chooser.js";
import { address, button, chip, counted, element, empty, fill } from "./dom.js";
import { listed, showMore } from "./nodes.js";
import { ask } from "./server.js";
import { alone, giveGroupVerdict, giveVerdict, OTHER, refreshStatus, SKIP } from "./work.js";

export async function groups(screen, values) {
  const all = await ask("groups");
  const wanted = values.has("number") ? Number(values.get("number")) : all[0]?.group;
  if (!all.length) {
    return fill(screen, empty("There is no group", "Flagged nodes that resemble each other would be listed here."));
  }
  const group = all.find((each) => each.group === wanted);
  const entry = (each) =>
    element(
      "a",
      { href: address("groups", { number: each.group }), ariaCurrent: String(each === group) },
      element("bdi", each.name),
      element("small", `Group ${each.group} · ${counted(each.size, "node")}`),
    );
  const list = element("nav.panel", { ariaLabel: "Groups" }, all.map(entry));
  const gone = empty(`Group ${wanted} has no unlabelled member now`, "Choose another.");
  fill(screen, element("div.groups", list, group ? await detail(screen, group) : gone));
  list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

async function detail(screen, group) {
  const members = element("div.members");
  const [size, apart] = [element("span"), new Set()];
  const typical = element("p.excerpt.typical");
  let shownAt;
  const first = [group.suggested_class].filter(Boolean);
  const count = (total) => fill(size, `One verdict for ${counted(total - apart.size, "member")}:`);

  const row = (node, total) => {
    const single = (choose) => () =>
      alone(async () => {
        const label = await choose();
        if (label === null) return;
        const { name } = await giveVerdict(node.id, label, null);
        apart.add(node.id);
        count(total);
        const made = listed(name === SKIP ? node : { ...node, label: name, origin: "reviewer" }, chip("set apart", "new"));
        made.classList.add("apart");
        item.replaceWith(made);
      });
    const choose = () => chooseClass("Label this member only", { first, extra: [OTHER] });
    const item = listed(node, null, button("quiet", "Label singly", single(choose)), button("quiet", "Skip", single(() => SKIP)));
    return item;
  };
  const load = async (limit) => {
    const page = await ask("members", { group: group.group, limit });
    apart.clear();
    shownAt = page.step;
    fill(typical, element("b", "Most typical: "), element("bdi", page.typical.text));
    count(page.total);
    const more = (longer) => alone(() => load(longer));
    fill(members, element("ul.nodes", page.rows.map((node) => row(node, page.total))), showMore(page, ["member"], more));
  };
  const whole = (choose) => () =>
    alone(async () => {
      const label = await choose();
      if (label === null) return;
      await giveGroupVerdict(group.group, label, shownAt);
      history.replaceState(null, "", "#groups");
      await groups(screen, new URLSearchParams());
      await refreshStatus();
    });
  await load(50);
  const terms = group.terms.filter((term) => !group.name.includes(term));
  const all = `all of group ${group.group}`;
  return element(
    "article.panel",
    element("div.line.wrapped", element("h1", element("bdi", group.name)), terms.map((term) => chip(term, "guess"))),
    typical,
    element("p.why", "The least typical members come first. Set apart those that do not belong, then answer for the rest."),
    members,
    element(
      "div.answers.actions",
      size,
      button("primary", "New class", whole(() => chooseClass(`Name a class for ${all}`, { isNew: true })), "n"),
      button("plain", "Existing class", whole(() => chooseClass(`Choose a class for ${all}`, { first })), "c"),
      button("plain", "Other", whole(() => OTHER)),
    ),
  );
}
