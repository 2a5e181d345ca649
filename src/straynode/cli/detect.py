"""`straynode detect`: writes a config for the user's files, and runs the workflow on it."""

import os
from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from straynode.cli import options
from straynode.cli.main import Parser
from straynode.errors import InputError

if TYPE_CHECKING:
    from straynode.config import Config

DESCRIPTION = """Flag the unlabelled nodes that belong to no labelled class, at a stated error rate.
The rate assumes that the labelled nodes are a random sample of the known ones."""
CONFIG = "detect.yaml"
# Until the run has succeeded, so that CONFIG always describes the flags beside it.
PENDING = f".snakemake/{CONFIG}"
HEADER = "# Written by `straynode detect`, which replaces it on every run.\n"
DATASET = "graph"
PROVIDERS = ("anthropic", "openai", "openai-compatible", "transformers")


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
        write_text(asked.out / PENDING, text)
        run_workflow(asked.out, PENDING, asked.cores, uses_llm=bool(asked.llm))
        (asked.out / PENDING).replace(config)
        tidy(asked.out, settings, DATASET)
    print(options.with_options((asked.out / "summary.txt").read_text(encoding="utf-8")), end="")
    print(f"Queue: {asked.out / 'flags.csv'}\nReport: {asked.out / 'report.html'}")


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
    options.add_graph(parser, "columns id, text and label")
    add("--out", type=Path, required=True, metavar="DIR", help="for flags, report and detector")
    options.add_rate(parser, "0.05")
    add("--method", help="the detector, by name or by import path (blend)")
    add("--outliers", type=Path, metavar="FILE", help="example texts of no known class")
    add("--encoder", metavar="MODEL", help="a Hugging Face model or folder (by language)")
    add("--seed", type=int, help="of the folds, the fits and every sample (0)")
    add("--cores", type=int, metavar="N", help="how many to use (all)")
    add("--cache", type=Path, metavar="DIR", help="for embeddings and LLM replies (DIR/cache)")
    add("--configfile", type=Path, metavar="FILE", help="further settings; its paths start at DIR")
    add = parser.add_argument_group("using an LLM; without --llm, none is used").add_argument
    add(
        "--llm",
        metavar="PROVIDER:MODEL",
        help=f"writes outliers, names groups: {', '.join(PROVIDERS)}",
    )
    add("--base-url", metavar="URL", help="the server of an openai-compatible model")
    add("--domain", metavar="TEXT", help="what the nodes are, such as 'support tickets'")
    add("--budget-usd", type=float, metavar="USD", help="cap on all spending from DIR (5)")
    options.add_embeddings(parser)
    options.add_table(parser, labels=True)
    return parser


def _config(asked: Namespace) -> dict[str, Any]:
    """The workflow runs in DIR, so the shell's paths are made absolute."""
    from straynode.config import LOCAL_LLMS, merge, parse_config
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
    settings = _read_config(asked.configfile) if asked.configfile else {}
    defined = LOCAL_LLMS | parse_config({"llms": settings.get("llms") or {}}).llms
    if asked.llm and asked.llm not in defined:
        changes["llms"] = {asked.llm: _llm(asked)}
    elif asked.base_url:
        raise InputError("--base-url goes with --llm PROVIDER:MODEL")
    values = merge(settings, changes)
    parse_config(values)
    if values["flag"].get("method", "blend") not in built_in_methods():
        os.environ[PLUG_IN_FOLDER] = str(Path.cwd())
    return values


def _llm(asked: Namespace) -> dict[str, str]:
    provider, _, model = asked.llm.partition(":")
    if provider not in PROVIDERS or not model:
        raise InputError(f"--llm must be PROVIDER:MODEL, with one of {', '.join(PROVIDERS)}")
    if provider == "openai-compatible" and not asked.base_url:
        raise InputError("--llm openai-compatible:MODEL needs --base-url")
    model = options.model(model) if provider == "transformers" else model
    return {"provider": provider, "model": model} | options.given(asked, "base_url")


def _read_config(path: Path) -> dict[str, Any]:
    """Only settings are taken: the tasks that the file lists are for `straynode run`."""
    from straynode.workflow.config_files import read_config_file

    values = read_config_file(path)
    return {key: value for key, value in values.items() if key not in ("detection", "shift")}
