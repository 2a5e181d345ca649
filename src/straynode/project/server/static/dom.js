// Builds elements. A string always becomes a text node, so users' text is never markup.

export function element(description, ...parts) {
  const [tag, ...classes] = description.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  if (tag === "button") made.type = "button";
  if (parts[0]?.constructor === Object) Object.assign(made, parts.shift());
  return fill(made, parts);
}

// Parts that are null, false or empty are left out.
export function fill(parent, ...parts) {
  parent.replaceChildren(...parts.flat(Infinity).filter(Boolean));
  return parent;
}

export const number = (value) => value.toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;
export const address = (screen, values) => `#${screen}?${new URLSearchParams(values)}`;

export const link = (href, ...parts) => element("a", { href }, parts);
export const meter = (value) => element("progress", { value, max: 1, ariaHidden: "true" });
export const chip = (name, kind = "plain") =>
  element(`bdi.chip.${kind}`, { title: name }, name);
export const empty = (title, ...parts) =>
  element("div.empty", element("h2", title), element("p", parts));

// The main script clicks the button whose `key` was pressed.
export function button(kind, label, onclick, key) {
  const made = element(`button.${kind}`, { onclick }, element("span", label));
  if (key) {
    made.append(element("kbd", key.length === 1 ? key.toUpperCase() : key));
    made.dataset.key = key;
  }
  return made;
}

// A heading that ends in "#" is that of a column of numbers.
export function table(headings, rows) {
  const kinds = headings.map((heading) => (heading.endsWith("#") ? ".number" : ""));
  const line = (tag, cells) => element("tr", cells.map((cell, at) => element(tag + kinds[at], cell)));
  const head = line("th", headings.map((heading) => heading.replace(/#$/, "")));
  return element("table", element("thead", head), element("tbody", rows.map((row) => line("td", row))));
}

// Resolves to what `build`'s parts pass to `close`, or to null after Escape.
export function dialog(title, build) {
  return new Promise((resolve) => {
    const box = element("dialog", { ariaLabel: title });
    const close = (value = null) => {
      box.close();
      box.remove();
      resolve(value);
    };
    box.onclose = () => close();
    const cancel = button("quiet", "Close", () => close(), "Esc");
    document.body.append(fill(box, element("h2", title), build(close), cancel));
    box.showModal();
  });
}
