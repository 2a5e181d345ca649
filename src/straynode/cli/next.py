"""`straynode next`: writes the nodes to review next."""

import shlex
from pathlib import Path

from straynode.cli import review
from straynode.cli.main import Parser

DESCRIPTION = """Write the nodes whose verdicts would teach most. Fill in the `label` column with a
class, old or new, or with (other) or (skip), and give the file to `straynode label`."""


def main(arguments: list[str]) -> None:
    parser = Parser("next", DESCRIPTION)
    review.add_folder(parser)
    parser.add_argument("-n", type=review.positive, default=20, help="how many nodes (20)")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=review.TABLES)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--audit", action="store_true", help="draw at random, to measure and recalibrate the flags")
    add("--suspects", action="store_true", help="list the labels that are probably wrong")
    add("--group", type=int, metavar="NUMBER", help="list a group's least typical members")
    review.add_detector_options(parser)
    asked = parser.parse_args(arguments)

    from straynode.graph.columns import counted
    from straynode.project.outputs import check_out, write_out

    project = review.open_project(asked)
    check_out(project.folder, asked.out)
    table = project.next(asked.n, audit=asked.audit, suspects=asked.suspects, group=asked.group)
    write_out(project.folder, table, asked.out)
    print(project.progress())
    if table.empty:
        print("No label looks wrong." if asked.suspects else "No node is left to review.")
        return
    label = shlex.join(["straynode", "label", str(asked.folder)])
    print(f"Wrote {counted(len(table), 'node')} to {asked.out}. Fill in `label`, then run:")
    print(f"  {label} {shlex.quote(str(asked.out))}")
    if asked.group is not None:
        size = counted(len(project.members(asked.group)), "member")
        print(f"One verdict covers the group's {size}, but for those that you label singly:")
        print(f"  {label} --group {asked.group} --as NAME")
