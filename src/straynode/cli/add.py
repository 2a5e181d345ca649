"""`straynode add`: keeps new nodes in a project."""

from pathlib import Path

from straynode.cli import options, review
from straynode.cli.main import Parser

DESCRIPTION = """Keep new nodes: they join the queue, and later files may link to them. Says whether
they hold a new group, or a surge of a known class."""


def main(arguments: list[str]) -> None:
    parser = Parser("add", DESCRIPTION)
    review.add_folder(parser)
    options.add_graph(parser, "the new nodes, with columns id, text and perhaps label")
    parser.add_argument("--out", type=Path, metavar="FILE", help="also write their rows here")
    review.add_detector_options(parser)
    options.add_embeddings(parser)
    options.add_table(parser, labels=True)
    asked = parser.parse_intermixed_args(arguments)

    from straynode.errors import InputError
    from straynode.project.outputs import check_out, write_out

    project = review.open_project(asked)
    if asked.out:
        inputs = options.given(asked, "nodes", "edges", "embeddings").values()
        if asked.out.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{asked.out} is an input, and would be overwritten")
        check_out(project.folder, asked.out)
    with options.named_as_options():
        own = options.given(asked, "embeddings", "embedding_column")
        batch = project.add(asked.nodes, asked.edges, **own, **options.table_options(asked))
    print(options.with_options(str(batch)))
    if asked.out:
        write_out(project.folder, batch.nodes, asked.out)
        print(f"Wrote {asked.out}")
