"""`straynode detect`: writes a config for the user's files, and runs the workflow on it."""

import csv
import os
import sys
from argparse import ArgumentTypeError, Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from straynode.cli import llms, options, review
from straynode.cli.main import Parser
from straynode.errors import InputError

if TYPE_CHECKING:
    from straynode.config import Config

DESCRIPTION = (
    """Flag the unlabelled nodes that belong to no labelled class, at a stated error rate."""
)
CONFIG = "detect.yaml"
# Until the run has succeeded, so that CONFIG always describes the flags beside it.
PENDING = f".snakemake/{CONFIG}"
HEADER = "# Written by `straynode detect`, which replaces it on every run.\n"
DATASET = "graph"


def main(arguments: list[str]) -> None:
    asked = _parser().parse_intermixed_args(arguments)

    import yaml

    from straynode.cli.progress import only_run_in, run_workflow
    from straynode.config import parse_config
    from straynode.files import write_text
    from straynode.workflow.tidy import tidy

    values = _config(asked)
    settings = parse_config(values)
    text = HEADER + yaml.safe_dump(values, allow_unicode=True, sort_keys=False)
    config = asked.out / CONFIG
    if config.exists() and (
        not config.read_bytes().startswith(HEADER.encode())
        or (asked.configfile and config.samefile(asked.configfile))
    ):
        raise InputError(f"{config} would be overwritten: move it away, or choose another folder")
    with (
        _as_private_as_inputs(asked.out, settings),
        only_run_in(asked.out),
        options.named_as_options(),
    ):
        earlier = _make_way(asked.out, values["flag"].get("method", "blend"))
        write_text(asked.out / PENDING, text)
        run_workflow(asked.out, PENDING, asked.cores, uses_llm=bool(asked.llm))
        (asked.out / PENDING).replace(config)
        tidy(asked.out, settings, DATASET)
        progress = _apply_verdicts(asked, settings, earlier)
    print(options.with_options((asked.out / "summary.txt").read_text(encoding="utf-8")), end="")
    print(f"{progress}Queue: {asked.out / 'flags.csv'}\nReport: {asked.out / 'report.html'}")


def _make_way(folder: Path, method: str) -> bytes | None:
    """Take care of an edited flags.csv. Returns the description of the detector so far."""
    from straynode.detect.origin import built_in_methods
    from straynode.store.published import is_as_published

    if not (pointer := _pointer(folder)).is_file():
        return None
    if (folder / "flags.csv").is_file() and not is_as_published(folder, "flags.csv"):
        from straynode.project.folder import Folder
        from straynode.project.outputs import release_flags

        is_plug_in = method not in built_in_methods()
        release_flags(Folder(folder, method if is_plug_in else None))
    return pointer.read_bytes()


def _apply_verdicts(asked: Namespace, config: "Config", earlier: bytes | None) -> str:
    """The workflow knows the files alone. Returns lines on the project's state, if it has one."""
    from straynode.project.database import FILE_NAME, REFITTED

    has_work = any((asked.out / name).exists() for name in (FILE_NAME, REFITTED))
    is_another = earlier not in (None, _pointer(asked.out).read_bytes())
    if not (has_work or asked.classes or is_another or _has_few_labels(asked.out)):
        return ""
    from straynode.project.publishing import republish

    assert config.flag is not None
    project = review.open_project(
        Namespace(folder=asked.out, method=config.flag.method, encoder=None)
    )
    if asked.classes:
        project.name_classes(asked.classes)
    if has_work:
        print("Learning from the verdicts and added nodes", file=sys.stderr)
    republish(project.folder, asked.out / config.store, earlier)
    return f"{project.progress()}\n" if has_work or asked.classes else ""


def _has_few_labels(folder: Path) -> bool:
    """Such a detector gives no confidence, and the project's classifier predicts better."""
    from pyarrow.parquet import ParquetFile

    flags = ParquetFile(folder / "flags.parquet").read(["p_value", "predicted_class"])
    return flags["predicted_class"].null_count < flags["p_value"].null_count == len(flags)


def _pointer(folder: Path) -> Path:
    from straynode.detect import spec

    return folder / spec.SUBFOLDER / spec.DESCRIPTION


def _names(text: str) -> list[str]:
    """Separated by commas, as a line of CSV is."""
    names = next(csv.reader([text.replace("\n", ",")], skipinitialspace=True), [])
    if not (names := [name for name in names if name.strip()]):
        raise ArgumentTypeError("give names with commas between them")
    return names


def _as_private_as_inputs(folder: Path, config: "Config") -> AbstractContextManager[None]:
    """The folder itself may hold files of the user's, so what is ours in it is named."""
    from straynode.detect.spec import PUBLISHED, SUBFOLDER
    from straynode.privacy import as_private_as
    from straynode.store.plan import DATA_ROLES
    from straynode.workflow.tidy import own_places

    data = config.dataset(DATASET).model_dump(include=set(DATA_ROLES))
    return as_private_as(
        [folder / path for path in data.values() if path],
        *(folder / name for name in (*PUBLISHED, SUBFOLDER, CONFIG, "logs", ".snakemake")),
        *(place for name in ("store", "cache") for place in own_places(folder, config, name)),
    )


def _parser() -> Parser:
    parser = Parser("detect", DESCRIPTION)
    add = parser.add_argument
    options.add_graph(parser, "columns id, text and, if there are labels, label")
    add("--out", type=Path, required=True, metavar="DIR", help="the project's folder")
    add("--classes", type=_names, metavar="A,B", help="names of classes that have no label yet")
    options.add_rate(parser, "0.05")
    add("--method", help="the detector, by name or by import path (blend)")
    add("--outliers", type=Path, metavar="FILE", help="example texts of no known class")
    add("--encoder", metavar="MODEL", help="a Hugging Face model or folder (by language)")
    add("--seed", type=int, help="of the folds, the fits and every sample (0)")
    add("--cores", type=int, metavar="N", help="how many to use (all)")
    add("--cache", type=Path, metavar="DIR", help="for embeddings and LLM replies (DIR/cache)")
    add("--configfile", type=Path, metavar="FILE", help="further settings; its paths start at DIR")
    group = parser.add_argument_group("using an LLM; without --llm, none is used")
    about = f"writes outliers, names groups: {', '.join(llms.PROVIDERS)}"
    group.add_argument("--llm", metavar="PROVIDER:MODEL", help=about)
    llms.add_options(group, "5")
    options.add_embeddings(parser)
    options.add_table(parser, labels=True)
    return parser


def _config(asked: Namespace) -> dict[str, Any]:
    """The workflow runs in DIR, so the shell's paths are made absolute."""
    from straynode.config import merge, parse_config
    from straynode.detect.origin import built_in_methods
    from straynode.store.code import PLUG_IN_FOLDER

    files = options.given(asked, "nodes", "edges", "outliers", "embeddings")
    for role, path in files.items():
        if not path.is_file():
            raise InputError(f"the {role} file {path.absolute()} is missing, or not a regular file")
    dataset: dict[str, Any] = {role: str(path.absolute()) for role, path in files.items()}
    dataset |= options.table_options(asked) | options.given(asked, "domain", "embedding_column")
    # Only --llm chooses an LLM: one under `flag` in the config file would spend unasked.
    flag: dict[str, Any] = {"dataset": DATASET, "out": ".", "llm": asked.llm or None}
    flag |= options.given(asked, "method", "seed", "false_alarm_rate", "fdr")
    if asked.false_alarm_rate:
        flag["fdr"] = None
    changes = {"datasets": {DATASET: dataset}, "flag": flag} | options.given(asked, "budget_usd")
    if asked.cache:
        changes["cache"] = str(asked.cache.absolute())
    if asked.encoder:
        changes["encoder"] = {"model": options.model(asked.encoder)}
    settings = llms.read_settings(asked.configfile)
    values = merge(settings, changes | llms.definition(asked, settings))
    parse_config(values)
    if values["flag"].get("method", "blend") not in built_in_methods():
        os.environ[PLUG_IN_FOLDER] = str(Path.cwd())
    return values
