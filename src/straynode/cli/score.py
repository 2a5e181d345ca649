"""`straynode score`: judges new nodes with a saved detector."""

from functools import partial
from pathlib import Path

from straynode.cli import options, review
from straynode.cli.main import Parser
from straynode.errors import InputError

DESCRIPTION = """Flag new nodes with a project's detector, which knows its verdicts. The nodes are
not kept, and no LLM is called. Edges may join them to the project's nodes and to each other."""
SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def main(arguments: list[str]) -> None:
    parser = Parser("score", DESCRIPTION)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="what `detect` wrote, or its detector/ alone")
    options.add_graph(parser, "the new nodes, with columns id and text")
    add("--out", type=Path, required=True, metavar="FILE", help=f"a table: {', '.join(SUFFIXES)}")
    options.add_rate(parser, "the rate that `detect` used")
    review.add_detector_options(parser)
    options.add_embeddings(parser)
    options.add_table(parser, labels=False)
    asked = parser.parse_intermixed_args(arguments)
    # CSV and TSV disarm text that looks like a formula, so exact values go beside them.
    outs = [asked.out]
    if asked.out.suffix.lower() in (".csv", ".tsv"):
        outs.append(asked.out.with_suffix(".parquet"))
    inputs = [asked.nodes, asked.edges, asked.embeddings]

    def check_outs() -> None:
        for out in outs:
            _check_out(out, inputs)

    check_outs()

    from straynode.detect.spec import Rate
    from straynode.graph.columns import MissingColumnError
    from straynode.graph.spec import TableOptions
    from straynode.graph.tables import read_new_nodes
    from straynode.privacy import as_private_as
    from straynode.project.report.queue import summary
    from straynode.report.export import write_table
    from straynode.store.written import replace_own
    from straynode.validation import checked

    project = review.open_project(asked)
    scene = project.folder.scene(fresh=True)
    detector = scene.fit.saved
    table = checked(TableOptions, detector.table.model_dump() | options.table_options(asked))
    rate = options.given(asked, "false_alarm_rate", "fdr")
    with options.named_as_options():
        try:
            extended, checks = read_new_nodes(
                detector.graph, asked.nodes, asked.edges, table, whole=False
            )
        except MissingColumnError as error:
            if error.key in options.table_options(asked):
                raise
            raise InputError(f"{error} (the name is the one that `detect` used)") from error
        ids, given = extended.ids[-checks["nodes"] :], (asked.embeddings, asked.embedding_column)
        own = detector.reading.own_vectors(asked.nodes, ids, table, *given)
    judged = scene.judge(extended, checked(Rate, rate) if rate else None, own=own)
    # The table quotes the new nodes, and names nodes, classes and groups of the detector's.
    with detector.privacy.kept_in(*outs), as_private_as(inputs, *outs):
        replace_own(outs, partial(write_table, judged.flags), check_outs)
    for note in checks["notes"]:
        print(options.with_options(note))
    if asked.edges and (alone := checks["isolated_nodes"]):
        print(f"{alone:,} new nodes have no edge in {asked.edges}, and were judged by text alone.")
    print(f"{summary(judged, 'new')}Queue: {asked.out}")


def _check_out(out: Path, inputs: list[Path | None]) -> None:
    """Nothing is replaced but an empty file, or an earlier table of flags that nobody edited."""
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out must end in one of {', '.join(SUFFIXES)}")
    if not out.exists():
        return
    if any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is an input, and would be overwritten: choose another --out")

    from straynode.detect.spec import DESCRIPTION, SUBFOLDER

    from_detect = out.stem == "flags" and (out.parent / SUBFOLDER / DESCRIPTION).exists()
    if from_detect or not out.is_file() or (out.stat().st_size and not _is_own(out)):
        raise InputError(f"{out} exists, and is not as `score` left it: choose another --out")


def _is_own(out: Path) -> bool:
    """With no record, a text file and its Parquet that agree vouch for each other."""
    from straynode.project.report.queue import matches_parquet
    from straynode.store.written import is_unedited

    if (unedited := is_unedited(out)) is not None:
        return unedited
    suffixes = (".csv", ".tsv") if out.suffix.lower() == ".parquet" else (out.suffix,)
    return any(matches_parquet(out.with_suffix(suffix)) for suffix in suffixes)
