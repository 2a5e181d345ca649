"""Opens a working directory, its config and its plan, through Snakemake."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from straynode.errors import InputError
from straynode.workflow.config_files import parse_yaml, read_config_file
from straynode.workflow.location import workflow_root

if TYPE_CHECKING:
    from straynode.config import Config
    from straynode.store.plan import Artifact, Plan
    from straynode.workflow.wiring import Wiring


@dataclass(frozen=True)
class Workflow:
    """What the Snakefile defines under these names."""

    config: "Config"
    wiring: "Wiring"
    publications: dict[str, "Artifact"]
    experiment: Callable[[str], "Artifact"]
    everything: Callable[[], list["Artifact"]]
    rules: list[Any]

    @property
    def plan(self) -> "Plan":
        return self.wiring.plan


def add_options(parser: ArgumentParser, configfile: str = "as for `straynode run`") -> None:
    add = parser.add_argument
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE", "default": []}
    add("--configfile", "--configfiles", action="append", help=configfile, **files)
    add("--config", "-C", nargs="*", default=[], metavar="KEY=VALUE", help="single settings")
    add("--directory", "-d", type=Path, metavar="DIR", help="the working directory")


def files_of(asked: Namespace) -> list[Path]:
    """The last --configfile counts."""
    return asked.configfile[-1] if asked.configfile else []


def check_config(files: Sequence[Path], settings: Sequence[str]) -> None:
    """Snakemake reads the config before the workflow can, and would fail with a traceback."""
    for path in files:
        if not path.exists():
            absent = path.absolute()
            raise InputError(f"there is no config file {absent}; targets go before --configfile")
        read_config_file(path)
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--config takes KEY=VALUE, not {setting!r}; targets go before it")
        if "." in key:
            section, *inner = key.split(".")
            nested = "".join(f"{{{part}: " for part in inner) + text + "}" * len(inner)
            raise InputError(f"--config takes no dotted key: write --config '{section}={nested}'")
        parse_yaml(text, f"--config {key}")


def config_settings(files: Sequence[Path], settings: Sequence[str] = ()) -> Any:
    """Snakemake's `ConfigSettings`, whose `overwrite_config` holds them all, merged."""
    check_config(files, settings)
    from snakemake.cli import parse_config
    from snakemake.settings.types import ConfigSettings

    try:
        return ConfigSettings(config=parse_config(settings), configfiles=files)
    except ValueError as error:
        raise InputError(f"--config: {error}") from error


def enter(asked: Namespace) -> Any:
    """Change to the working directory, and return its `config_settings`."""
    settings = config_settings(files_of(asked), asked.config)
    os.chdir(asked.directory or ".")
    return settings


def load_workflow(settings: Any, root: Path | None = None) -> Workflow:
    """Parse the Snakefile as one of its own jobs would: no check is run, and nothing is written.

    Snakemake keeps a Snakefile's globals in one place, so only the latest result can be used.
    """
    from snakemake.api import SnakemakeApi
    from snakemake.settings.types import OutputSettings, ResourceSettings, WorkflowSettings
    from snakemake_interface_executor_plugins.settings import ExecMode

    with SnakemakeApi(OutputSettings(dryrun=True)) as api:
        parser = api.workflow(
            ResourceSettings(cores=1),
            config_settings=settings,
            workflow_settings=WorkflowSettings(exec_mode=ExecMode.SUBPROCESS),
            snakefile=(root or workflow_root()) / "Snakefile",
        )
        try:
            parsed = parser._workflow
        except SystemExit as stop:
            raise stop.__context__ or stop from None
    names = ("CONFIG", "WIRING", "PUBLICATIONS", "experiment", "everything")
    return Workflow(*(parsed.globals[name] for name in names), list(parsed.rules))  # type: ignore[call-arg]
