// How far the work has come: counts, the audit's intervals, the history, and the export.

import { button, counted, dialog, element, fill, link, number, percent, table } from "./dom.js";
import { ask, send } from "./server.js";
import { alone, complain, refreshStatus, tell, undo, work } from "./work.js";

const SHARES = {
  undiscovered: "Still in undiscovered classes",
  false_alarms: "False alarms among known classes",
  found: "Flagged among the other nodes",
  new: "In a class that was new when drawn",
  other: "Of no class worth naming",
};
const FORMATS = { xlsx: "Excel workbook", csv: "CSV", parquet: "Parquet" };

// It is drawn again whenever the status has changed.
function live(description, draw) {
  const box = element(`${description}.live`);
  box.redraw = () => work.status && fill(box, draw(work.status.progress));
  box.redraw();
  return box;
}

export const auditPanel = (description, ...more) =>
  live(description, ({ audit }) => {
    const rows = Object.entries(SHARES).filter(([key]) => audit[key]);
    const cells = ([key, name]) => {
      const { share, low, high, count, total } = audit[key];
      return [name, element("b", percent(share, 1)), `${percent(low, 1)} to ${percent(high, 1)}`, `${count} of ${total}`];
    };
    return [
      element("h2", "Audit", element("small", counted(audit.verdicts, "random verdict"))),
      rows.length
        ? table(["", "Share#", "95% interval#", "Nodes#"], rows.map(cells))
        : element("p.soft", "Verdicts on random nodes measure the false alarms and what is left to find, and recalibrate the flags."),
      audit.waiting && element("p.soft", `${counted(audit.waiting, "verdict")} will count once earlier draws are answered.`),
      more,
    ];
  });

export async function progress(screen) {
  const [steps] = await Promise.all([ask("history"), refreshStatus()]);
  const figures = live("dl.figures", (now) =>
    Object.entries({
      "Nodes": now.nodes,
      "From the files": now.labelled.file,
      "By reviewers": now.labelled.reviewer,
      "By an LLM": now.labelled.llm,
      "Unlabelled": now.unlabelled,
      "Flagged": now.calibrated ? now.flagged : "–",
      "Skipped": now.skipped,
      "New classes": now.new_classes.length,
    }).map(([name, value]) => element("div.panel", element("dt", name), element("dd", number(value)))),
  );
  const advice = element("p.soft", "Stop when the undiscovered share's upper end is one that you can leave unnamed. ", link("#audit", "Audit random nodes"));
  const author = element("input", {
    value: localStorage.getItem("author") ?? "",
    maxLength: 200,
    placeholder: "Your name, for the history",
    ariaLabel: "Your name, for the history",
    oninput: () => localStorage.setItem("author", author.value.trim()),
  });
  const takeBack = (step) => () => alone(() => undo(step).then(() => progress(screen)));
  const cells = (step) => [
    String(step.step),
    element("time", new Date(step.time).toLocaleString([], { dateStyle: "short", timeStyle: "short" })),
    element("bdi", step.author ?? step.origin),
    element(step.undone ? "s" : "span", step.what),
    step.undone ? element("small", "undone") : button("quiet", "Undo", takeBack(step.step)),
  ];
  const part = steps.rows.length < steps.total ? `the last ${steps.rows.length} of ` : "";
  const history = element(
    "div.panel",
    element("div.line", element("h2", "History", element("small", part + counted(steps.total, "step"))), author),
    steps.total && table(["Step#", "Time", "Who", "What", "#"], steps.rows.map(cells)),
  );
  fill(screen, element("div.sheet", figures, auditPanel("div.panel", advice), history));
}

export async function download() {
  const format = await dialog("Export every node", (close) => [
    element("p.soft", "Each row has a node's label or its predicted class. The flags are brought up to date first."),
    element("div.actions", Object.entries(FORMATS).map(([suffix, name]) => button("plain", name, () => close(suffix)))),
  ]);
  if (!format) return;
  tell("working", "Preparing the export. You can carry on meanwhile.");
  try {
    const href = URL.createObjectURL(await (await send("export", { format })).blob());
    const name = `${work.status.name}.${format}`;
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    tell("saved", `Exported ${name}`);
  } catch (error) {
    complain(error);
  }
}
