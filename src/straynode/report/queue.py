"""The review queue as files, and in a few lines of text."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pyarrow.parquet import read_schema

from straynode.detect.conformal import known_share
from straynode.detect.review import Review
from straynode.report.export import write_table
from straynode.report.tables import write_delimited

GROUPS_LISTED = 5
ASSUMPTION = "The rate assumes that the labelled nodes are a random sample of the known ones."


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


def expected_false_alarms(review: Review) -> int:
    flagged, p_values = int(review.flags["flagged"].sum()), review.flags["p_value"].to_numpy()
    if review.rate.fdr or not flagged:
        return round(review.rate.level * flagged)
    known = min(1, known_share(p_values)) * len(p_values)
    return min(flagged, round(review.rate.level * known))


def headline(review: Review, kind: str) -> str:
    """`kind` says which nodes were judged: `unlabelled` or `new`."""
    flagged, judged = int(review.flags["flagged"].sum()), len(review.flags)
    if not judged:
        return f"There are no {kind} nodes to flag."
    text = f"Flagged {flagged:,} of {judged:,} {kind} nodes at {review.rate}."
    if flagged:
        return f"{text} About {expected_false_alarms(review):,} would be false alarms."
    if review.rate.fdr and review.flags["p_value"].min() <= review.rate.fdr:
        return f"{text} More labels, or a false-alarm rate, may bring out the top of the queue."
    return text


def summary(review: Review, kind: str) -> str:
    """For the console: the headline, the largest groups, and what the rate rests on."""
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
    return "\n".join([headline(review, kind), *lines, ASSUMPTION, ""])
