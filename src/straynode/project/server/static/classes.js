// The classes with their counts, to rename and merge; and the search through the nodes.

import { askName, chooseClass, matching } from "./chooser.js";
import { address, button, chip, counted, element, empty, fill, link, meter, number, table } from "./dom.js";
import { flags, listed, showMore } from "./nodes.js";
import { ask, change } from "./server.js";
import { alone, complain, OTHER, refreshStatus, saved, work } from "./work.js";

const TYPING_MILLISECONDS = 200;

export async function classes(screen) {
  let all;
  const [body, total] = [element("div.panel"), element("small")];
  const filter = element("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name", oninput: draw });

  const edit = (call, old, words, choose) => () =>
    alone(async () => {
      const name = await choose();
      if (name === null || name === old) return;
      const { step } = await change(call, { old, new: name });
      work.recent = work.recent.filter((each) => each !== old);
      saved(step, null, chip(old), words, chip(name));
      await Promise.all([load(), refreshStatus()]);
    });

  function draw() {
    const largest = Math.max(1, ...all.map((row) => row.labelled + row.predicted));
    const cells = ({ class: name, ...row }) => [
      element("div.line", link(address("search", { label: name }), element("bdi", name)), row.new && chip("new", "new")),
      ...[row.file, row.reviewer, row.llm, row.predicted].map((count) => (count ? number(count) : element("span.soft", "–"))),
      meter((row.labelled + row.predicted) / largest),
      [
        button("quiet", "Rename", edit("rename", name, " is renamed to ", () => askName(`Rename ${name}`, name))),
        button("quiet", "Merge", edit("merge", name, " is merged into ", () =>
          chooseClass(`Merge ${name} into`, { only: true, extra: [OTHER], without: name }),
        )),
      ],
    ];
    const rows = matching(all, filter.value);
    const headings = ["Class", "From the file#", "By reviewers#", "By an LLM#", "Predicted#", "Size", "#"];
    fill(total, filter.value && `${number(rows.length)} of `, number(all.length));
    fill(body, rows.length ? table(headings, rows.map(cells)) : empty("No class to list"));
  }

  async function load() {
    all = (await ask("classes")).sort((one, two) => two.new - one.new);
    draw();
  }

  await load();
  fill(screen, element("div.sheet", element("div.line", element("h1", "Classes"), total, filter), body));
}

export async function search(screen, values) {
  let latest, timer;
  const [body, total] = [element("div.panel"), element("small")];
  const query = element("input", {
    type: "search",
    value: values.get("query") ?? "",
    placeholder: "Words of the text, or an id",
    ariaLabel: "Words of the text, or an id",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(again, TYPING_MILLISECONDS);
    },
  });
  const option = (value, text = value) => element("option", { value, selected: value === values.get("label") }, text);
  const label = element("select", { ariaLabel: "Class", onchange: () => again() }, option("", "Any class"));
  const again = (limit) => find(limit).catch(complain);

  async function find(limit = 50) {
    if (!screen.isConnected) return;
    history.replaceState(null, "", address("search", { query: query.value, label: label.value }));
    const mine = (latest = ask("search", { query: query.value, label: label.value || null, limit }));
    const page = await mine;
    if (mine !== latest) return;
    const rows = element("ul.nodes", page.rows.map((node) => listed(node, flags(node))));
    fill(total, counted(page.total, "node"));
    fill(body, page.total ? [rows, showMore(page, ["node"], again)] : empty("No node matches"));
  }

  fill(screen, element("div.sheet", element("div.line", element("h1", "Search"), total, query, label), body));
  query.focus(); // before anything is awaited, or the first letters would be taken for keys
  label.append(...[...(await ask("names")).map((row) => row.class), OTHER].map((name) => option(name)));
  await find();
}
