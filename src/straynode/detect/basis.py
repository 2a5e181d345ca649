"""What a detector's flags rest on, in a sentence."""

from dataclasses import dataclass, field

from straynode.detect.sampling import FEW_LABELS, QUOTA, RANDOM, SELECTED, UNCHECKED

UNCALIBRATED, AUDITED = "uncalibrated", "audited"
DIFFERENCES_NAMED = 2
CAUTIOUS = "so the unlabelled nodes set a cautious threshold."
SENTENCES = {
    RANDOM: "The labelled nodes look like a random sample of the known ones, so held-out labels "
    "set the threshold.",
    SELECTED: f"Labelled nodes are {{differences}} than the rest, {CAUTIOUS}",
    QUOTA: f"Every class has about as many labels as the next, as under a quota, {CAUTIOUS}",
    FEW_LABELS: "There are too few labels to tell whether they are a random sample, so "
    "held-out labels set the threshold, which is right only if they are.",
    UNCHECKED: "There are too few ordinary unlabelled nodes to tell whether the labels are a "
    "random sample, so held-out labels set the threshold, which is right only if they are.",
    AUDITED: "The verdicts of the random audit set the threshold.",
    UNCALIBRATED: "Nothing can be flagged before 19 different texts are labelled, in two classes "
    "or more: `straynode next` picks the nodes to label.",
}


@dataclass(frozen=True)
class Basis:
    """`kind` is a key of `SENTENCES`, and `differences` are the labels', the clearest first."""

    kind: str
    differences: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return SENTENCES[self.kind].format(
            differences=" and ".join(self.differences[:DIFFERENCES_NAMED])
        )
