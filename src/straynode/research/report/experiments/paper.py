"""What the LLMGuard paper reports. Pairs are (AUROC, FPR95), in percent."""

from collections.abc import Iterable

from straynode.graph.catalog import CATALOG

METHODS = {
    "msp": "MSP",
    "odin": "ODIN",
    "energy": "Energy",
    "gkde": "GKDE",
    "gnnsafe": "GNNSAFE",
    "nodesafe": "NodeSAFE",
    "grasp": "GRASP",
    "gnnsafe++": "GNNSAFE++",
    "nodesafe++": "NodeSAFE++",
    "llmguard": "LLMGuard",
}
SOURCES = ("cora", "arxiv", "products", "wikics")
# The paper's Cora baselines match figures published for this split, not the one that it states.
BASELINES_CORA = frozenset({"Probabilistic Methods", "Case Based", "Rule Learning"})

_TABLE1 = {
    "msp": ((91.15, 37.73), (63.91, 90.59), (75.45, 81.79), (79.82, 81.66)),
    "odin": ((49.80, 89.98), (55.07, 95.07), (45.94, 96.84), (57.15, 95.27)),
    "energy": ((91.40, 41.08), (51.24, 91.61), (78.31, 80.24), (77.62, 81.25)),
    "gkde": ((57.23, 88.95), (46.48, 95.62), (63.73, 91.14), (72.19, 82.07)),
    "gnnsafe": ((92.69, 31.24), (70.91, 86.94), (79.89, 72.25), (83.27, 64.44)),
    "nodesafe": ((85.58, 53.35), (72.44, 84.27), (84.38, 58.44), (84.42, 58.22)),
    "grasp": ((93.50, 29.70), (73.93, 81.24), (92.89, 38.47), (83.25, 64.71)),
    "gnnsafe++": ((92.74, 32.96), (74.40, 78.28), (76.31, 80.91), (85.55, 61.57)),
    "nodesafe++": ((87.73, 72.01), (75.49, 75.24), (81.19, 65.87), (83.53, 71.14)),
    "llmguard": ((96.09, 23.14), (76.56, 74.17), (94.58, 31.64), (88.84, 51.13)),
}
TABLE1 = {method: dict(zip(SOURCES, row, strict=True)) for method, row in _TABLE1.items()}
TABLE2 = {
    "w/o HOOD": {"cora": (94.32, 29.40), "arxiv": (74.82, 76.90)},
    "w/o IDG": {"cora": (95.13, 18.31), "arxiv": (75.56, 75.67)},
    "w/o EC": {"cora": (94.94, 23.21), "arxiv": (75.09, 76.15)},
    "w/o FT": {"cora": (95.12, 17.29), "arxiv": (75.74, 75.31)},
    "LLMGuard": {source: TABLE1["llmguard"][source] for source in ("cora", "arxiv")},
}
# Milliseconds an edge, and AUROC.
TABLE3: dict[str, dict[str, tuple[float, float]]] = {
    "predictors": {"cora": (0.04, 96.09), "wikics": (0.04, 88.84), "arxiv": (0.04, 76.56)},
    "llm": {"cora": (10760, 95.83), "wikics": (12650, 88.23), "arxiv": (8540, 77.09)},
}
# It prints the margins as 5 and 4, but known nodes must have the lower energy.
PAPER_LOSS = {"weight": 0.01, "margin_known": -5, "margin_outlier": -4}
CHOSEN = {"share": 0.2, "weight": 0.01, "categories_per_class": 3, "neighbours": 5, "eta": 3}


def paper_split(source: str | None, known: Iterable[str]) -> str | None:
    """`stated` or `baselines` if the paper has figures for this choice of known classes."""
    if source in SOURCES and set(known) == set(CATALOG[source].known):
        return "stated"
    return "baselines" if source == "cora" and set(known) == BASELINES_CORA else None
