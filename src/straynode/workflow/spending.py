"""results/ledger.tsv: what the working directory has spent, by stage and model."""

from pathlib import Path

from filelock import FileLock

from straynode.llm.ledger import COLUMNS, summarise_ledger
from straynode.report.tables import write_delimited
from straynode.store.locks import LOCAL

LEDGER = Path("ledger")
TABLE = Path("results", "ledger.tsv")


def publish_ledger(folder: Path = Path()) -> None:
    """Jobs call this as they end, failed ones too. As a rule's output it would lag behind."""
    with FileLock(folder / LOCAL / "ledger.lock"):  # or an older reading could be written last
        rows = [row.values() for row in summarise_ledger(folder / LEDGER)]
        write_delimited(folder / TABLE, [("stage", "model", *COLUMNS), *rows])


def spent_usd(folder: Path = Path()) -> float:
    """What counts against the cap."""
    rows = summarise_ledger(folder / LEDGER)
    return sum(row["cost_usd"] + row["unconfirmed_usd"] for row in rows)
