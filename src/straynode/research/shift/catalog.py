"""What a method's name stands for, and what the OOD-TAG paper measured for it."""

import csv
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from straynode.errors import InputError
from straynode.research.shift.spec import LLAMA, PAPER_ENCODERS, Shift, WordSpec

TEXT_VIEWS = {"tape": ("ta", "p", "e"), "kea": ("i", "s", "ta")}
FAMILIES = {
    "multiview": ("multiview", "multiview-unadapted"),
    "pseudo-label": ("pseudo-label",),
    "annotator": ("llmgnn", "llmttt"),
    "predictor": ("zero-shot", "few-shot", "zero-shot-2hop", "few-shot-2hop"),
    "instructglm": ("instructglm",),
}
# The paper's sizes of TF-IDF's vocabulary.
TERMS = {"cora": 1433, "citeseer": 3703, "pubmed": 500}
DEFAULT_TERMS = 1000
# Dollars under concept-degree, from its Table 7.
PAPER_COSTS = {
    "gcn-ada": {"cora": 0.07, "pubmed": 0.75},
    "gcn-tape-ta+e": {"cora": 1.33, "pubmed": 13.93},
    "zero-shot": {"cora": 0.32, "pubmed": 4.00},
    "llmttt": {"cora": 0.07, "pubmed": 0.81},
}


@dataclass(frozen=True)
class Pipeline:
    """An enhancer (`feature`, `tape` or `kea`) averages one `backbone`'s logits over `views`."""

    name: str
    family: str
    backbone: str = ""
    views: tuple[str, ...] = ()

    @property
    def asks(self) -> bool:
        """Whether it needs an LLM's answers."""
        if self.family in TEXT_VIEWS:
            return self.views != ("ta",)
        return self.family in ("pseudo-label", "annotator", "predictor")

    @property
    def takes_recording(self) -> bool:
        """A recording answers one question only: which class is this text of?"""
        return self.family in ("tape", "pseudo-label", "annotator") or self.name == "zero-shot"


def describe_pipeline(name: str, encoders: Collection[str]) -> Pipeline:
    for family, names in FAMILIES.items():
        if name in names:
            return Pipeline(name, family)
    backbone, _, rest = name.partition("-")
    family, _, listed = rest.partition("-")
    views = tuple(listed.split("+"))
    if backbone in ("gcn", "mlp"):
        if rest in encoders:
            return Pipeline(name, "feature", backbone, (rest,))
        if len(set(views) & set(TEXT_VIEWS.get(family, ()))) == len(views):
            return Pipeline(name, family, backbone, views)
    raise InputError(
        f"shift method {name!r} is unknown; there are "
        f"{', '.join(name for names in FAMILIES.values() for name in names)}, and gcn- or mlp- "
        f"before {', '.join(encoders)}, or text views such as tape-ta+p+e, kea-i and kea-s+ta"
    )


def models_of(method: Pipeline, shift: Shift) -> dict[str, str | bool]:
    """The model that a method embeds with or tunes, and whether the paper used another."""
    if method.family == "instructglm":
        tuned = shift.instructglm.model
        return {"model": short_name(tuned), "stand_in": tuned != LLAMA}
    if method.family in ("predictor", "pseudo-label") or method.views == ("p",):
        return {"model": "", "stand_in": False}
    name = paper_name = method.views[0] if method.family == "feature" else "sbert"
    if method.family in TEXT_VIEWS:
        name, paper_name = shift.text_encoder, "e5"
    spec = shift.all_encoders[name]
    if not isinstance(spec, WordSpec):
        paper_model = getattr(PAPER_ENCODERS.get(paper_name, spec), "model", "")
        return {"model": short_name(spec.model), "stand_in": spec.model != paper_model}
    if spec.words == "tfidf":
        return {"model": "TF-IDF", "stand_in": False}
    # The paper's vectors were trained on Google News.
    model = spec.vectors.name if spec.vectors else "Word2Vec of the graph's texts"
    return {"model": model, "stand_in": not model.startswith("GoogleNews")}


def short_name(model: str) -> str:
    """Without its owner, or the rest of its folder's path."""
    return Path(model).name


def paper_values(source: str | None, shift: str, method: str) -> dict[str, float | None]:
    """The paper's ID and OOD accuracy and cost for a built-in data set, where it gives them."""
    row = _published().get((method, shift), {})
    cells = {part: row.get(f"{source}_{part}") for part in ("id", "ood")}
    cost = PAPER_COSTS.get(method, {}).get(source or "") if shift == "concept-degree" else None
    values = {f"paper_{part}": float(cell) if cell else None for part, cell in cells.items()}
    return values | {"paper_cost": cost}


@cache
def _published() -> dict[tuple[str, str], dict[str, str]]:
    with Path(__file__).with_name("published.csv").open(encoding="utf-8", newline="") as file:
        return {(row["method"], row["shift"]): row for row in csv.DictReader(file)}
