"""What a detector's flags rest on, in a sentence."""

from dataclasses import dataclass, field

from straynode.detect.sampling import RANDOM, SELECTED

UNCALIBRATED, AUDITED = "uncalibrated", "audited"
DIFFERENCES_NAMED = 2


@dataclass(frozen=True)
class Basis:
    """`kind` is a kind of sampling, or one of the two above. `differences` are the labels'."""

    kind: str
    differences: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.kind == RANDOM:
            return (
                "The labelled nodes look like a random sample of the known ones, so a lack of "
                "labels around a node counts against it, and held-out labels set the threshold."
            )
        if self.kind == SELECTED:
            return (
                f"Labelled nodes are {' and '.join(self.differences[:DIFFERENCES_NAMED])} than the "
                "rest, so a lack of labels counts against a node only where that does not explain "
                "it, and the unlabelled nodes set a cautious threshold."
            )
        if self.kind == AUDITED:
            return "The verdicts of the random audit set the threshold."
        if self.kind == UNCALIBRATED:
            return (
                "Nothing can be flagged before 19 different texts are labelled, in two classes or "
                "more: `straynode next` picks the nodes to label."
            )
        return (
            "There are too few labelled or unlabelled nodes to tell whether the labels are a "
            "random sample, so held-out labels set the threshold, which is right only if they are."
        )
