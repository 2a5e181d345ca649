// What this tab has done and is doing: its notices, its steps to undo, and the project's status.

import { chip, counted, fill } from "./dom.js";
import { ask, change, reviewer, Unauthorized } from "./server.js";

export const OTHER = "(other)";
export const SKIP = "(skip)";
// `holding` is the node that this tab was handed, and `recent` its latest classes.
export const work = { holding: null, recent: [], status: null, busy: false };

const steps = [];
const [notice, undoButton] = ["notice", "undo"].map((id) => document.getElementById(id));

export function tell(kind, ...parts) {
  notice.className = kind;
  notice.title = fill(notice, parts).textContent;
}

export function complain(error, start = "Failed") {
  if (error instanceof Unauthorized) dispatchEvent(new Event("unauthorized"));
  else tell("failed", `${start}: ${error.message}`);
}

// One action at a time, so that a key never answers a node that has not been shown.
export async function alone(action) {
  if (work.busy) return;
  work.busy = true;
  document.body.classList.add("busy");
  try {
    await action();
  } catch (error) {
    complain(error);
  } finally {
    work.busy = false;
    document.body.classList.remove("busy");
  }
}

// `back` tells an undo which screen and node to show again.
export function saved(step, back, ...parts) {
  if (step !== null) steps.push({ step, back });
  undoButton.disabled = !steps.length;
  tell("saved", step === null ? "Unchanged: " : "Saved: ", parts);
}

export async function giveVerdict(id, label, back) {
  const receipt = await change("label", { id, label });
  const name = Object.values(receipt.recorded)[0] ?? label;
  const what = name === SKIP ? " is skipped" : [" is ", ...described(name, receipt)];
  saved(receipt.step, back, chip(id, "id"), what, receipt.replaced && ", and had another label");
  return { name, isNew: receipt.new_classes.length > 0 };
}

export async function giveGroupVerdict(group, label, until) {
  const receipt = await change("label-group", { group, label, until });
  const names = Object.values(receipt.recorded);
  const members = `${counted(names.length, "member")} of group ${group} labelled `;
  saved(receipt.step, null, members, described(names[0] ?? label, receipt));
}

function described(name, receipt) {
  if (name !== OTHER) work.recent = [...new Set([name, ...work.recent])];
  return [chip(name), receipt.new_classes.length && ", a new class"];
}

// Without a number, it is this tab's own last step: never a colleague's.
export async function undo(number = steps.at(-1)?.step) {
  if (number === undefined) return null;
  const place = steps.findIndex(({ step }) => step === number);
  const back = steps[place]?.back;
  const forget = () => {
    if (place >= 0) steps.splice(place, 1);
    undoButton.disabled = !steps.length;
  };
  try {
    const { what } = await change("undo", { step: number, reviewer, holding: back?.node?.id });
    tell("saved", `Undid step ${number}, which ${what}`);
  } catch (error) {
    if (error.message.includes("undone already")) forget();
    throw error;
  }
  forget();
  return { back };
}

export async function refreshStatus() {
  work.status = await ask("status", { reviewer, holding: work.holding });
  dispatchEvent(new Event("status"));
  return work.status;
}
