"""`straynode label`: records verdicts, and corrects what was recorded."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from straynode.cli import llms, options, review
from straynode.cli.main import Parser
from straynode.errors import InputError

if TYPE_CHECKING:
    from straynode.project.project import Project
    from straynode.project.verdicts import Receipt

DESCRIPTION = """Learn from the `id` and `label` columns of a table. A verdict is a class, old or
new; (other) for a node of no class worth naming; or (skip). An empty cell is no verdict."""
ACTIONS = ("file", "llm", "group", "undo", "retract", "rename", "merge", "history")
GOES_WITH = {
    "file": ("id_column", "label_column", "encoding"),
    "group": ("verdict",),
    "llm": ("n", "plan", "base_url", "domain", "budget_usd", "configfile"),
}


def main(arguments: list[str]) -> None:
    asked = _parse(arguments)
    project = review.open_project(asked, mention_flags=asked.file is None)
    if asked.file:
        _take_table(project, asked)
    elif asked.llm:
        from straynode.cli.label_llm import label_with_llm

        label_with_llm(project, asked)
    elif asked.group is not None:
        show_receipt(project.label_group(asked.group, asked.verdict), asked.folder)
    elif asked.undo is not None:
        for step in project.undo(*_steps(project, asked.undo)):
            print(f"Undid step {step.number}, which {step}.")
    elif asked.retract:
        print(f"Retracted, as step {project.retract(*asked.retract)}.")
    elif asked.rename:
        print(f"Renamed, as step {project.rename(*asked.rename)}.")
    elif asked.merge:
        print(f"Merged, as step {project.merge(*asked.merge)}.")
    else:
        for row in project.history().fillna("").to_dict("records"):
            who, undone = f"{row['origin']} {row['author']}".strip(), " (undone)" * row["undone"]
            print(f"{row['step']:>5}  {row['time'][:19]}Z  {who}: {row['what']}{undone}")


def show_receipt(receipt: "Receipt", folder: Path) -> None:
    print(receipt)
    for new, old in receipt.similar.items():
        if old != "(skip)":
            print(f"  {shlex.join(['straynode', 'label', str(folder), '--merge', new, old])}")


def _parse(arguments: list[str]) -> Namespace:
    parser = Parser("label", DESCRIPTION)
    review.add_folder(parser)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", nargs="?", help="`next`'s table, flags.csv or any other")
    add("--id-column", metavar="NAME", help="the column of node ids (id)")
    add("--label-column", metavar="NAME", help="the column of verdicts (label)")
    add("--encoding", help="of a text file, such as cp1252 (detected)")
    add("--author", metavar="NAME", help="who is reviewing, for the history")
    review.add_detector_options(parser)
    add = parser.add_argument_group("instead of FILE").add_argument
    add("--group", type=int, metavar="NUMBER", help="label a group that `next --group` has shown")
    add("--as", dest="verdict", metavar="NAME", help="the verdict on that group")
    add("--history", action="store_true", default=None, help="list the steps so far")
    add("--undo", nargs="*", metavar="STEP", help="take back steps (the last), or all by `llm`")
    add("--retract", nargs="+", metavar="ID", help="take back the verdicts on some nodes")
    add("--rename", nargs=2, metavar=("OLD", "NEW"), help="give a class another name")
    add("--merge", nargs=2, metavar=("OLD", "INTO"), help="give a class's nodes to another")
    group = parser.add_argument_group("letting an LLM answer, which sends it texts and class names")
    add = group.add_argument
    add("--llm", metavar="PROVIDER:MODEL", help=f"one of {', '.join(llms.PROVIDERS)}")
    add("-n", type=review.positive, help="how many nodes (20)")
    add("--plan", action="store_true", default=None, help="only show a prompt and the cost")
    llms.add_options(group, "that of `detect`")
    add("--configfile", type=Path, metavar="FILE", help="further settings, such as `llms`")
    asked = parser.parse_intermixed_args(arguments)
    if len(actions := options.given(asked, *ACTIONS)) != 1:
        parser.error(f"give one of FILE, {', '.join(f'--{name}' for name in ACTIONS[1:])}")
    for action, names in GOES_WITH.items():
        for name in options.given(asked, *names) if action not in actions else ():
            option = {"n": "-n", "verdict": "--as"}.get(name, f"--{name.replace('_', '-')}")
            parser.error(f"{option} goes with {'FILE' if action == 'file' else f'--{action}'}")
    if asked.group is not None and asked.verdict is None:
        parser.error("--group needs a verdict: --as NAME")
    return asked


def _take_table(project: "Project", asked: Namespace) -> None:
    from straynode.project.audit import measure
    from straynode.project.verdicts import VerdictError

    before = measure(project.folder.state())
    with options.named_as_options():
        try:
            receipt = project.label(asked.file, **options.given(asked, *GOES_WITH["file"]))
        except VerdictError as error:
            show_receipt(error.receipt, asked.folder)
            raise InputError(f"{asked.file}: {error}") from error
    show_receipt(receipt, asked.folder)
    if not receipt.recorded and not receipt.unchanged:
        print(f"No cell is filled under `label` in {asked.file}. Was it saved?")
    if (audit := measure(project.folder.state())) != before:
        print(audit)


def _steps(project: "Project", given: list[str]) -> list[int]:
    if given == ["llm"]:
        history = project.history().query("origin == 'llm' and not undone")
        if history.empty:
            raise InputError("no verdict of an LLM is left to undo")
        return history["step"].tolist()
    if not all(map(str.isdecimal, given)):
        raise InputError("--undo takes the numbers that --history lists, or the word llm")
    return list(map(int, given))
