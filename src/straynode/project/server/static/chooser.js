// Dialogs that ask for a class: one of the project's, or a new name.

import { button, chip, counted, dialog, element, fill } from "./dom.js";
import { ask } from "./server.js";
import { work } from "./work.js";

const LISTED = 50;
const plain = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_./-]+/g, " ").trim();

// Those with all the typed words: an equal name first, then names and words that start so.
export function matching(classes, typed) {
  const query = plain(typed);
  const words = query.split(" ");
  const rank = (row) => {
    const name = plain(row.class);
    if (row.class === typed.trim()) return 0;
    if (name === query) return 1;
    if (name.startsWith(query)) return 2;
    return words.every((word) => ` ${name}`.includes(` ${word}`)) ? 3 : 4;
  };
  return classes
    .filter((row) => words.every((word) => plain(row.class).includes(word)))
    .map((row) => [rank(row), row])
    .sort(([one], [two]) => one - two)
    .map(([, row]) => row);
}

// With `isNew`, Enter takes the typed name. `only` allows no new one. `first` lead the list.
export async function chooseClass(title, options = {}) {
  const { isNew = false, only = false, first = [], extra = [], without } = options;
  const order = [...new Set([...work.recent.slice(0, 5), ...first])];
  const place = (row) => (order.includes(row.class) ? order.indexOf(row.class) : order.length);
  // The dialog opens before the classes arrive, so that no typed letter is lost.
  const arriving = ask("names").then((rows) =>
    [...rows, ...extra.map((name) => ({ class: name }))]
      .filter((row) => row.class !== without)
      .sort((one, two) => place(one) - place(two)),
  );
  const choice = await dialog(title, (close) => {
    let classes = [], rows = [], at = 0;
    const list = element("div.options", { role: "listbox", id: "options", tabIndex: -1 });
    const input = element("input", {
      role: "combobox",
      ariaLabel: title,
      ariaExpanded: "true",
      maxLength: 200,
      autocomplete: "off",
      spellcheck: false,
      placeholder: isNew ? "The new class's name" : "Type any part of a name",
      oninput: () => ready.then(offer),
      async onkeydown(event) {
        const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
        if (event.isComposing || !(move || event.key === "Enter")) return;
        event.preventDefault();
        await ready;
        if (move) mark((at + move + rows.length) % rows.length);
        else if (rows[at] && !event.repeat) close(rows[at]);
      },
    });
    input.setAttribute("aria-controls", list.id);

    function offer() {
      const typed = input.value.trim();
      const found = isNew && !typed ? [] : matching(classes, typed).slice(0, LISTED);
      const exists = found.some((row) => row.class.toLowerCase() === typed.toLowerCase());
      const fresh = typed && !only && !exists ? [{ class: typed, isTyped: true }] : [];
      rows = isNew ? [...fresh, ...found] : [...found, ...fresh];
      const option = (row, index) =>
        element(
          "div",
          { role: "option", id: `option-${index}`, onclick: () => close(row) },
          element("bdi", row.class),
          row.isTyped && chip("make a new class", "new"),
          "labelled" in row && element("small", counted(row.labelled, "label")),
        );
      const none = isNew ? "Classes with a similar name will be listed here." : "No class matches.";
      fill(list, rows.length ? rows.map(option) : element("p.soft", none));
      mark(0);
    }

    function mark(index) {
      if (!rows.length) return;
      at = index;
      [...list.children].forEach((option, each) => (option.ariaSelected = String(each === at)));
      list.children[at].scrollIntoView({ block: "nearest" });
      input.setAttribute("aria-activedescendant", `option-${at}`);
    }

    const ready = arriving.then((all) => ((classes = all), offer()), () => close());
    return [input, list];
  });
  await arriving;
  return choice?.isTyped ? checked(choice.class) : (choice?.class ?? null);
}

async function checked(typed) {
  const { name, similar } = await ask("check-name", { name: typed });
  if (!similar) return name;
  return dialog("A class has nearly that name", (close) => [
    element("p", chip(name, "new"), " is much like ", chip(similar), ". Are they one class?"),
    element(
      "div.actions",
      button("primary", ["Use ", element("bdi", similar)], () => close(similar), "Enter"),
      button("plain", "Make the new class", () => close(name), "n"),
    ),
  ]);
}

export function askName(title, value) {
  return dialog(title, (close) => {
    const input = element("input", { value, maxLength: 200, required: true, ariaLabel: title });
    input.onfocus = () => input.select();
    const onsubmit = (event) => (event.preventDefault(), close(input.value));
    return element("form.actions", { onsubmit }, input, element("button.primary", { type: "submit" }, "Rename"));
  });
}
