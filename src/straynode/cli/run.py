"""`straynode run`: Snakemake, on the installed workflow."""

import os
from pathlib import Path

from straynode.cli.main import Parser
from straynode.workflow.location import snakemake_command, workflow_root

DESCRIPTION = """Run the workflow from any folder. Every option goes to Snakemake, and
`snakemake --help` lists them all. With no config file, the example runs."""
COMMON_OPTIONS = {
    "--cores N": "how many cores to use, or `all`",
    "--configfile FILE": "what to run",
    "--config KEY=VALUE": "single settings, such as 'gnn={hidden: 8}'",
    "--directory DIR": "the working directory, which holds store/, cache/ and results/",
    "--profile DIR": "such as profiles/slurm, which comes with the workflow",
    "--dry-run": "list the jobs, and run none",
}


def main(arguments: list[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        parser = Parser("run", DESCRIPTION)
        for usage, about in COMMON_OPTIONS.items():
            option, _, value = usage.partition(" ")
            kind = {"metavar": value} if value else {"action": "store_true"}
            parser.add_argument(option, help=about, **kind)  # type: ignore[arg-type]
        parser.parse_args(["--help"])
    _check_config(arguments)
    command = [*snakemake_command(), *map(_with_installed_profile, arguments)]
    os.execv(command[0], command)


def _check_config(arguments: list[str]) -> None:
    from straynode.cli.working_directory import add_options, check_config, files_of

    parser = Parser("run", DESCRIPTION)
    add_options(parser)
    asked = parser.parse_known_args(arguments)[0]
    check_config(files_of(asked), asked.config)


def _with_installed_profile(argument: str) -> str:
    """`profiles/slurm` is the workflow's own, unless the shell's folder has one."""
    option, equals, path = argument.rpartition("=")
    installed = workflow_root() / path
    if path.startswith("profiles/") and installed.is_dir() and not Path(path).exists():
        return f"{option}{equals}{installed}"
    return argument
