"""Redraws the graphs at the end of architecture.md from the rules' declarations."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, groupby
from pathlib import Path

from straynode.cli.working_directory import config_settings, load_workflow
from straynode.workflow.wiring import Input

PAGE = Path(__file__).with_name("architecture.md")
MARKER = "<!-- Drawn by docs/draw_rules.py from here on. -->\n"


def page() -> str:
    rules = [
        rule
        for rule in load_workflow(config_settings([])).rules
        if hasattr(rule.shellcmd, "script") and not rule.name.startswith("publish_")
    ]
    # Such as GRAPH, which is whichever of several rules applies to a case.
    choices = {
        value.makers: name
        for name, value in rules[0].workflow.globals.items()
        if isinstance(value, Input) and len(value.makers) > 1
    }
    makers = {name: list(options) for options, name in choices.items()}
    for rule in rules:
        named = ([choices[i.makers]] if i.makers in choices else i.makers for i in rule.input)
        makers[rule.name] = list(dict.fromkeys(chain(*named)))
    undrawn = set(choices.values())

    @cache
    def behind(name: str) -> frozenset[str]:
        return frozenset(makers[name]).union(*map(behind, makers[name]))

    def arrows(name: str) -> Iterator[str]:
        implied = frozenset().union(*map(behind, makers[name]))
        direct = [maker for maker in makers[name] if maker not in implied]
        for choice in filter(undrawn.__contains__, direct):
            undrawn.remove(choice)
            yield f"  {' & '.join(dict.fromkeys(makers[choice]))} -.-> {choice}\n"
        if direct:
            yield f"  {' & '.join(direct)} --> {name}\n"

    drawings = [
        f"\n### `rules/{file}`\n\n```mermaid\nflowchart LR\n"
        + "".join(line for rule in its_rules for line in arrows(rule.name))
        + "```\n"
        for file, its_rules in groupby(rules, lambda rule: Path(str(rule.snakefile)).name)
    ]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "".join(drawings)


if __name__ == "__main__":
    PAGE.write_text(page())
