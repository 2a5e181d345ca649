// Picks the screen that the address names, and turns keys into clicks.

import { classes, search } from "./classes.js";
import { counted, dialog, element, empty, fill, number, table } from "./dom.js";
import { groups } from "./groups.js";
import { download, progress } from "./progress.js";
import { opened, queue } from "./review.js";
import { reviewer, send, setToken, Unauthorized } from "./server.js";
import { alone, complain, refreshStatus, tell, undo, work } from "./work.js";

const QUEUES = Object.fromEntries(["review", "audit", "suspects"].map((mode) => [mode, queue(mode)]));
const SCREENS = new Map(Object.entries({ ...QUEUES, node: opened, groups, classes, search, progress }));
const STATUS_MILLISECONDS = 5000;
const KEYS = [
  ["Enter, A", "Accept the first suggestion"],
  ["1 to 5", "Take that suggestion"],
  ["C", "Choose another class, by typing any part of its name"],
  ["N", "Name a new class"],
  ["R", "Give the class that you gave last"],
  ["K", "Keep the label that the node has"],
  ["O", "Other: the node is of no class worth naming"],
  ["S", "Skip: you cannot say, and the node is not offered again"],
  ["U", "Undo your last step"],
  ["/", "Search"],
];
const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);

// A screen that has been left is out of the document, so its late answers change nothing.
async function route(again) {
  if (location.hash.startsWith("#token=")) {
    setToken(new URLSearchParams(location.hash.slice(1)).get("token"));
    history.replaceState(null, "", location.pathname);
  }
  const [wanted, values] = location.hash.slice(1).split("?");
  const name = SCREENS.has(wanted) ? wanted : "review";
  for (const tab of document.querySelectorAll("header nav a")) tab.ariaCurrent = String(tab.hash === `#${name}`);
  const screen = element("div.screen", element("p.empty.waiting", "Working on it…"));
  fill(main, screen).focus();
  work.holding = null;
  try {
    await SCREENS.get(name)(screen, new URLSearchParams(values), again);
    await refreshStatus();
  } catch (error) {
    if (error instanceof Unauthorized) complain(error);
    else fill(screen, empty("This cannot be shown", error.message));
  }
}

function askToken() {
  if (byId("token")) return;
  const refused = sessionStorage.getItem("token") && element("p.failed", "The server did not accept the token.");
  sessionStorage.removeItem("token");
  const input = element("input", { id: "token", type: "password", required: true, ariaLabel: "Token", autocomplete: "off" });
  const onsubmit = (event) => (event.preventDefault(), setToken(input.value), route());
  const box = empty("Enter the token", "The server printed it at start-up, or took it from STRAYNODE_TOKEN.");
  box.append(element("form.actions", { onsubmit }, input, element("button.primary", { type: "submit" }, "Open")), refused || "");
  fill(main, box);
  input.focus();
}

function showStatus() {
  const { name, progress: now, stale, failure } = work.status;
  document.title = `${name} · straynode`;
  const parts = [`${number(now.labelled.reviewer)} reviewed`, counted(now.new_classes.length, "new class", "new classes")];
  fill(byId("tally"), [...parts, now.calibrated && `${number(now.flagged)} flagged`].filter(Boolean).join(" · "));
  let fit = stale ? "Flags and groups are being updated" : "Flags and groups are up to date";
  if (!stale && !now.calibrated) fit = "Too few random labels to flag nodes yet";
  showFit(failure ? `The update failed: ${failure}` : fit, failure);
  for (const box of main.querySelectorAll(".live")) box.redraw();
}

function showFit(text, failed) {
  Object.assign(byId("fit"), { textContent: text, title: text, className: failed ? "failed" : "" });
}

async function poll() {
  try {
    await refreshStatus();
  } catch (error) {
    if (error instanceof Unauthorized) complain(error);
    else showFit(`Failed: ${error.message}`, true);
  }
  setTimeout(poll, STATUS_MILLISECONDS);
}

function press(event) {
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select")) return;
  if (event.key === "Enter" && event.target.closest("a, button")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const box = document.querySelector("dialog");
  const everywhere = { u: byId("undo"), "?": byId("help"), "/": byId("search") };
  const buttons = [...(box ?? main).querySelectorAll("[data-key]")];
  const target = buttons.find((each) => each.dataset.key.split(" ").includes(key)) ?? (!box && everywhere[key]);
  if (!target) return;
  event.preventDefault();
  if (!event.repeat) target.click(); // a key that is held down answers once
}

byId("undo").onclick = () =>
  alone(async () => {
    const undone = await undo();
    if (!undone) return;
    if (undone.back && undone.back.hash !== location.hash) history.pushState(null, "", undone.back.hash || "#review");
    await route(undone.back?.node);
  });
byId("search").onclick = (event) => {
  event.preventDefault();
  history.pushState(null, "", "#search");
  route(); // at once, since typing may follow the key before the address has changed
};
byId("export").onclick = () => download().then(() => main.focus());
byId("help").onclick = () =>
  dialog("Keys", () => table(["Key", "Does"], KEYS.map(([key, does]) => [element("kbd", key), does]))).then(() => main.focus());
// After a click, Enter must accept the suggestion, and not press the same button again.
addEventListener("click", (event) => {
  if (event.detail && event.target.closest("header a:not(#search), footer button")) main.focus();
});
addEventListener("keydown", press);
addEventListener("status", showStatus);
addEventListener("unauthorized", askToken);
addEventListener("hashchange", () => route());
addEventListener("pagehide", () => send("release", { reviewer }).catch(() => {}));
tell("", "Every verdict is saved as you give it.");
route();
setTimeout(poll, STATUS_MILLISECONDS);
