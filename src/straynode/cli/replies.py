"""`straynode replies`: moves the reply cache between machines, as one file."""

from pathlib import Path

from straynode.cli import working_directory
from straynode.cli.main import Parser
from straynode.config import parse_config
from straynode.errors import InputError
from straynode.llm.cache import export_replies, import_replies

DESCRIPTION = """Export every cached LLM reply to FILE, or import those of FILE. With `replay: true`
on an LLM, a run then needs no key and no network for it."""


def main(arguments: list[str]) -> None:
    parser = Parser("replies", DESCRIPTION)
    parser.add_argument("action", choices=("export", "import"))
    parser.add_argument("file", type=Path, metavar="FILE", help="such as replies.jsonl.gz")
    working_directory.add_options(parser, "needed only if it moves `cache`")
    asked = parser.parse_intermixed_args(arguments)
    file = asked.file.absolute()
    if asked.action == "import" and asked.directory:
        asked.directory.mkdir(parents=True, exist_ok=True)
    cache = parse_config(working_directory.enter(asked).overwrite_config).cache.absolute()
    if asked.action == "import":
        print(f"Added {import_replies(cache, file):,} replies to {cache}")
    elif file.exists():  # it may be the only copy of other paid replies
        raise InputError(f"{asked.file} exists already: move it away, or choose another name")
    else:
        print(f"Wrote {export_replies(cache, file):,} replies to {asked.file}")
