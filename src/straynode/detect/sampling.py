"""Do the labelled nodes look like a random sample of the known ones? If not, how do they differ?"""

from dataclasses import dataclass, field

import numpy as np

from straynode.detect.ridge import one_hot
from straynode.graph.model import Graph

RANDOM, SELECTED, QUOTA = "random", "selected", "quota"
FEW_LABELS, UNCHECKED = "few labels", "unchecked"
# A node looks known if it fits its class as well as this share of that class's labelled nodes do.
LOOKS_KNOWN = 0.6
FEWEST_UNLABELLED, FEWEST_LABELLED, SMALL_QUOTA = 30, 100, 15
MANY_UNLABELLED = 150
QUOTA_VARIANCE = 0.08
# A trait counts once its AUROC is this far from a half, and that many standard errors.
CLEAR = (0.07, 3.2)
# Two neighbours count each other's labels, which doubles the variance.
CLEAR_IN_PAIRS = (0.07, 3.2 * 2**0.5)
# The same for how typical a node is, and the shares of the labelled nodes that it is compared in.
TYPICALITY, SLIGHT, CORNER = (0.045, 2.8), (0.02, 0), (0.08, 3.2)
FAMILIAR, CERTAIN = 0.65, 0.5
# Classes count once the logarithms of their labelled shares spread this much beyond chance.
UNEVEN, UNEVEN_QUOTA = 0.5, 0.25
FITTED_SHARE, MOST_FITTED = 0.75, 20_000
ALIKE = 5
OF_OTHERS = ("linked labels", "similar labels")
# What labelled nodes are if they have less of a trait than the rest, and if they have more.
WORDS = {
    "time": ("older", "newer"),
    "degree": ("less linked", "better linked"),
    "length": ("shorter", "longer"),
    "typicality": ("", "more typical of their classes"),
    "linked labels": ("more spread out", "more often linked to each other"),
    "similar labels": ("more spread out", "more alike in their texts"),
}


@dataclass(frozen=True, eq=False)
class Sampling:
    """`chance` is each node's chance of having a label, were it of a known class."""

    kind: str
    chance: np.ndarray
    differences: list[str] = field(default_factory=list)

    @classmethod
    def at_random(cls, labelled: np.ndarray, reviewed: np.ndarray) -> "Sampling":
        return cls(RANDOM, np.full(len(labelled), np.delete(labelled, reviewed).mean(), np.float32))

    def from_the_queue(self) -> "Sampling":
        """Labels that all come from the review queue are no sample, whatever they look like."""
        return Sampling(SELECTED, self.chance, self.differences or ["more deliberately chosen"])


@dataclass(frozen=True, eq=False)
class Fits:
    """How well each node fits a class, how well its surroundings do, and how sure that class is."""

    own: np.ndarray
    around: np.ndarray
    certainty: np.ndarray


def check_sampling(
    graph: Graph,
    outputs: np.ndarray,
    similar: np.ndarray,
    reviewed: np.ndarray,
    fits: Fits | None = None,
) -> Sampling:
    """Compares labelled with unlabelled nodes among those that look known.

    `outputs` are a classifier's that never saw a node's own label, and `similar` each node's
    nearest texts. `reviewed` nodes were not labelled along with the rest, so they take no part.
    """
    takes_part = ~np.isin(np.arange(len(graph)), reviewed)
    labelled = (graph.labels >= 0) & takes_part
    predicted, fit = outputs.argmax(axis=1), outputs.max(axis=1)
    traits = _traits(graph, labelled, similar)
    chance = _chance(traits, predicted, labelled, takes_part & (fit >= _cut(fit)))
    bars = np.full(outputs.shape[1], np.inf)
    for index in np.unique(predicted[labelled]):
        bars[index] = np.quantile(fit[labelled & (predicted == index)], 1 - LOOKS_KNOWN)
    pool = takes_part & (fit >= bars[predicted])
    if np.count_nonzero(pool & ~labelled) < FEWEST_UNLABELLED:
        return _far_apart(traits, labelled, takes_part, chance)

    effects = {
        name: _effect(values[pool], labelled[pool], CLEAR_IN_PAIRS if name in OF_OTHERS else CLEAR)
        for name, values in traits.items()
    }
    # Labels that were taken in patches look typical too, as each vouches for the next.
    if fits and not _clear(effects):
        effects["typicality"] = _typicality(fits, predicted, labelled, takes_part)
    found = _in_words(effects)
    sizes = np.unique(graph.labels[labelled], return_counts=True)[1]
    # Counts that are drawn by chance have a variance as large as their mean. Few may agree by luck.
    is_quota = sizes.var() < QUOTA_VARIANCE * min(sizes.mean(), len(sizes))
    is_few = sizes.sum() < FEWEST_LABELLED
    is_small = is_few or sizes.mean() < SMALL_QUOTA
    if is_quota and not found and (is_small or _differ_in_size(predicted, pool & ~labelled)):
        return Sampling(QUOTA, chance)
    if not is_quota and _is_uneven(predicted, labelled, pool):
        # Labels of one class lie side by side, so uneven classes explain that they do.
        causes = sum(name not in OF_OTHERS for name in _clear(effects)[:1])
        found.insert(causes, "less evenly spread over the classes")
    if found:
        return Sampling(SELECTED, chance, list(dict.fromkeys(found)))
    if is_few:
        return Sampling(FEW_LABELS, chance)
    return Sampling.at_random(graph.labels >= 0, reviewed)


def _far_apart(
    traits: dict[str, np.ndarray], labelled: np.ndarray, takes_part: np.ndarray, chance: np.ndarray
) -> Sampling:
    """Hardly an unlabelled node looks known. If they are many, a trait of their own may say why."""
    found = []
    if labelled.any() and np.count_nonzero(takes_part & ~labelled) >= MANY_UNLABELLED:
        own = (name for name in traits if name not in OF_OTHERS)
        found = _in_words(
            {name: _effect(traits[name][takes_part], labelled[takes_part]) for name in own}
        )
    return Sampling(SELECTED if found else UNCHECKED, chance, found)


def _clear(effects: dict[str, float]) -> list[str]:
    """The traits that set labelled nodes apart, the clearest first."""
    names = [name for name, effect in effects.items() if abs(effect) >= 1]
    return sorted(names, key=lambda name: -abs(effects[name]))


def _in_words(effects: dict[str, float]) -> list[str]:
    return [WORDS[name][effects[name] > 0] for name in _clear(effects)]


def _cut(fit: np.ndarray) -> float:
    return float(np.quantile(fit, 1 - FITTED_SHARE))


def _traits(graph: Graph, labelled: np.ndarray, similar: np.ndarray) -> dict[str, np.ndarray]:
    """As ranks from 0 to 1. None rests on a node's own label, or on its row."""
    from scipy.stats import rankdata

    share, degrees = labelled.mean(), graph.degrees
    values = {
        "degree": degrees,
        "length": np.array(list(map(len, graph.texts))),
        "linked labels": (graph.adjacency @ labelled - share * degrees) / (degrees + 1),
        "similar labels": labelled[similar[:, :ALIKE]].mean(axis=1),
    }
    if graph.years is not None:
        values = {"time": np.nan_to_num(graph.years, nan=-np.inf)} | values
    return {name: rankdata(trait) / len(graph) for name, trait in values.items()}


def _typicality(
    fits: Fits, predicted: np.ndarray, labelled: np.ndarray, takes_part: np.ndarray
) -> float:
    """Do labelled nodes fit their classes better? New classes fit badly too, and must not count.

    They come in company, so nodes in familiar surroundings are compared. That also hides a whole
    corner of a class that nobody labelled. So a slight lead there is enough, if the lead is clear
    among the nodes whose class is beyond doubt.
    """
    from scipy.stats import rankdata

    def effect(sureness: np.ndarray, share: float, bar: tuple[float, float]) -> float:

        pool = takes_part & (sureness >= np.quantile(sureness[labelled], 1 - share))
        if np.count_nonzero(pool & ~labelled) < FEWEST_UNLABELLED:
            return 0
        ranks = np.zeros(len(pool))
        for index in np.unique(predicted[pool]):
            members = pool & (predicted == index)
            ranks[members] = (rankdata(fits.own[members]) - 0.5) / members.sum()
        return max(0, _effect(ranks[pool], labelled[pool], bar))

    corner = min(effect(fits.around, FAMILIAR, SLIGHT), effect(fits.certainty, CERTAIN, CORNER))
    return max(effect(fits.around, FAMILIAR, TYPICALITY), corner)


def _effect(trait: np.ndarray, labelled: np.ndarray, bar: tuple[float, float] = CLEAR) -> float:
    """How much more of a trait labelled nodes have; beyond 1 or -1 it is not by chance."""
    from scipy.stats import rankdata

    ranks = rankdata(trait) / len(trait)
    lead = ranks[labelled].mean() - ranks[~labelled].mean()
    error = ranks.std() * np.sqrt(1 / labelled.sum() + 1 / (~labelled).sum())
    return float(lead / max(bar[0], bar[1] * error))


def _differ_in_size(predicted: np.ndarray, plain: np.ndarray) -> bool:
    """Equal counts of labels are a quota, unless the classes themselves are equally large."""
    sizes = np.unique(predicted[plain], return_counts=True)[1]
    return bool(np.std(np.log(sizes)) > UNEVEN_QUOTA)


def _is_uneven(predicted: np.ndarray, labelled: np.ndarray, pool: np.ndarray) -> bool:
    classes = predicted.max() + 1
    shown = np.bincount(predicted[pool & labelled], minlength=classes)
    hidden = np.bincount(predicted[pool & ~labelled], minlength=classes) + 0.5
    present = np.bincount(predicted[labelled], minlength=classes) > 0
    shown, hidden = shown[present], hidden[present]
    odds, noise = np.log(shown / hidden), 1 / shown + 1 / hidden
    weights = 1 / (noise + UNEVEN**2)
    excess = np.square(odds - np.average(odds, weights=weights)) - noise
    return bool(np.average(excess, weights=weights) > UNEVEN**2)


def _chance(
    traits: dict[str, np.ndarray], predicted: np.ndarray, labelled: np.ndarray, fitted: np.ndarray
) -> np.ndarray:
    """A logistic regression on the traits and the predicted class."""
    from sklearn.linear_model import LogisticRegression

    nodes = np.flatnonzero(fitted)
    nodes = nodes[:: 1 + len(nodes) // MOST_FITTED]
    if labelled[nodes].all() or not labelled[nodes].any():
        return np.full(len(labelled), labelled.mean(), np.float32)
    # The factor lets a trait count for as much as a class under one penalty.
    ranks, classes = 4 * np.column_stack(list(traits.values())), predicted.max() + 1
    inputs = np.hstack([ranks[nodes], one_hot(predicted[nodes], classes)])
    model = LogisticRegression(max_iter=300).fit(inputs, labelled[nodes])
    by_trait, by_class = np.split(model.coef_[0], [len(traits)])
    logits = ranks @ by_trait + by_class[predicted] + model.intercept_
    return (1 / (1 + np.exp(-logits))).astype(np.float32)
