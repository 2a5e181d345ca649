"""The review queue as files, and in a few lines of text."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyarrow.parquet import read_schema

from straynode.detect.basis import AUDITED, UNCALIBRATED
from straynode.detect.conformal import known_share
from straynode.detect.sampling import RANDOM, SELECTED
from straynode.graph.columns import counted
from straynode.project.detector.review import Review
from straynode.report.export import write_table
from straynode.report.tables import write_delimited

GROUPS_LISTED = 5
# If more of the nodes than this have p <= 0.05, they may be unlabelled corners of known classes.
MOSTLY_KNOWN = 0.12


def matches_parquet(path: Path) -> bool:
    """Whether a file is what `write_table` makes of the table of flags in the Parquet beside it."""
    exact = path.with_suffix(".parquet")
    try:
        if not path.is_file() or not {"flagged", "p_value"} <= set(read_schema(exact).names):
            return False
    except (OSError, ValueError):
        return False
    with TemporaryDirectory() as folder:
        write_table(pd.read_parquet(exact), expected := Path(folder, path.name))
        return expected.read_bytes() == path.read_bytes()


def write_groups(review: Review, path: Path) -> None:
    rows = [
        (group.number, group.name, group.size, ", ".join(group.terms), "; ".join(group.typical))
        for group in review.groups
    ]
    write_delimited(path, [("group", "name", "size", "key_terms", "typical_members"), *rows])


def expected_false_alarms(review: Review, kind: str) -> int | None:
    """None where it cannot be known: new nodes may have drifted, and labels may be a poor guide."""
    p_values = review.flags["p_value"].dropna().to_numpy()
    looks_plain = review.basis.kind == RANDOM and np.mean(p_values <= 0.05) <= MOSTLY_KNOWN
    if (
        kind != "unlabelled"
        or not len(p_values)
        or not (looks_plain or review.basis.kind == AUDITED)
    ):
        return None
    flagged = int(review.flags["flagged"].sum())
    if review.rate.fdr:
        return round(review.rate.level * flagged)
    known = min(1, known_share(p_values)) * len(p_values)
    return min(flagged, round(review.rate.level * known))


def headline(review: Review, kind: str) -> str:
    """`kind` says which nodes were judged: `unlabelled` or `new`."""
    flagged, judged = int(review.flags["flagged"].sum()), len(review.flags)
    if not judged:
        return f"There are no {kind} nodes to flag."
    if review.basis.kind == UNCALIBRATED:
        return f"Flagged none of {judged:,} {kind} nodes."
    text = f"Flagged {flagged:,} of {judged:,} {kind} nodes at {review.rate}."
    if flagged and (expected := expected_false_alarms(review, kind)) is not None:
        return f"{text} About {expected:,} would be false alarms."
    if flagged and kind == "unlabelled":
        return f"{text} Only a random audit, `straynode next --audit`, can tell how many are false."
    if not flagged and review.rate.fdr and review.basis.kind == SELECTED and kind == "unlabelled":
        # They are ranked against each other, so their p-values are uniform whatever is new.
        return (
            f"{text} With these labels it can flag none, however many are new: choose a "
            "false-alarm rate, or answer a random audit, `straynode next --audit`."
        )
    if not flagged and review.rate.fdr and review.flags["p_value"].min() <= review.rate.fdr:
        return f"{text} More labels, or a false-alarm rate, may bring out the top of the queue."
    return text


def summary(review: Review, kind: str, notes: Sequence[str] = ()) -> str:
    """For the console: `notes`, the headline, the largest groups, and what the flags rest on."""
    sizes = review.flags["group"].value_counts()
    names = {group.number: group.name for group in review.groups}
    lines = [
        f"  group {number:<3}{size:>7,}  {names[number]}"
        for number, size in sizes.head(GROUPS_LISTED).items()
    ]
    if len(sizes) > GROUPS_LISTED:
        lines.append(f"  and {len(sizes) - GROUPS_LISTED} more")
    if review.flags.empty and kind == "unlabelled":
        lines.append("The detector is saved, and `straynode score` flags new nodes with it.")
    if review.basis.kind != UNCALIBRATED and (blank := int(review.flags["p_value"].isna().sum())):
        lines.append(f"Set apart {counted(blank, 'node')} with no text, at the end of the queue.")
    return "\n".join([*notes, headline(review, kind), *lines, str(review.basis), ""])
