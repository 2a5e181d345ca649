"""`straynode export`: writes every node of a project."""

from pathlib import Path

from straynode.cli import review
from straynode.cli.main import Parser

DESCRIPTION = "Write every node with its label and where that is from, or with its predicted class."


def main(arguments: list[str]) -> None:
    parser = Parser("export", DESCRIPTION)
    review.add_folder(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help=review.TABLES)
    review.add_detector_options(parser)
    asked = parser.parse_args(arguments)

    from straynode.project.outputs import check_out, write_out

    project = review.open_project(asked)
    check_out(project.folder, asked.out)
    write_out(project.folder, project.table(), asked.out)
    print(f"{project.progress()}\nWrote {asked.out}")
