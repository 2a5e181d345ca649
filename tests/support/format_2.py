"""A project as commit 920399e saved it, in format 2, before large graphs were read in parts.

tests/data/format-2 was written by running this file with that commit's `src` on the path. Never
write it with newer code.
"""

from pathlib import Path

import pandas as pd
from support.field import later, sample

from straynode import Project

SAVED = Path(__file__).parents[1] / "data" / "format-2"
DATA = sample(20, unknown=10, seed=7)
ADDED, NEW = later("diving", count=3, seed=8), later("chess", "farming", count=4, seed=9)
VERDICTS = dict.fromkeys(DATA.of("diving")["id"][:4], "diving")
SAID = ["id", "p_value", "predicted_class"]


def write_with_old_code():
    DATA.fit().save(SAVED / "project" / "detector")
    project = Project(SAVED / "project")
    project.label(VERDICTS)
    project.add(ADDED.drop(columns=["truth", "label"]))
    pd.concat([project.table(), project.predict(NEW)])[SAID].to_csv(SAVED / "said.csv", index=False)
    for lock in SAVED.rglob("*.lock"):
        lock.unlink()


if __name__ == "__main__":
    write_with_old_code()
