"""Reads config files, for every command and for Snakemake."""

from pathlib import Path
from typing import Any

import yaml

from straynode.errors import InputError


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]:
            if key.value in seen:
                problem = f"the key {key.value!r} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def read_config_file(path: Path) -> dict[str, Any]:
    values = parse_yaml(path.read_bytes(), path)
    if not isinstance(values, dict):
        state = "is empty, but " if values is None else ""
        raise InputError(f"{path} {state}must hold a map of config keys")
    return values


def parse_yaml(text: str | bytes, origin: object) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InputError(f"{origin}{line}: not valid YAML: {cause}") from error
    except (yaml.YAMLError, ValueError) as error:  # bytes that are no text, or an impossible date
        raise InputError(f"{origin}: not valid YAML: {str(error).splitlines()[0]}") from error
