"""Finds ids among known ones, also after a spreadsheet or a data frame has respelled them."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from straynode.graph.columns import TEXT

NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d{1,4})?")
GROUPED = re.compile(r"[1-9]\d{0,2}(?:[, \xa0\u202f]\d{3})+")
ROUNDED_FROM = 10**11  # Excel saves a longer number as 1.23457E+11
AMBIGUOUS = -1

Ids: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray


def match_ids(given: Ids, known: Ids) -> tuple[np.ndarray, np.ndarray]:
    """Each given id's position in `known` or -1, and whether it was spelled otherwise there.

    The same spelling wins. Failing that, `1110.0` is `1110`, `7` is `007` and `'=a` is `=a`,
    provided that only one known id fits.
    """
    given, known = (
        ids if isinstance(ids, pa.Array | pa.ChunkedArray) else pa.array(ids, TEXT)
        for ids in (given, known)
    )
    positions = np.array(pc.index_in(given, known).fill_null(-1), np.int64)
    missing = positions < 0
    if missing.any():
        rest = pc.filter(given, missing)
        spellings = rest.unique()
        place: dict[object, int] = {}
        for position, name in enumerate(known.to_pylist()):
            key = _meaning(name)
            place[key] = AMBIGUOUS if key in place else position
        found = np.array([place.get(_meaning(name), -1) for name in spellings.to_pylist()])
        positions[missing] = found[np.asarray(pc.index_in(rest, spellings))]
    return positions, missing & (positions >= 0)


def _meaning(name: str) -> object:
    name = unicodedata.normalize("NFC", name.removeprefix("'").strip("\ufeff\u200b "))
    if GROUPED.fullmatch(name):
        name = re.sub(r"\D", "", name)
    if not NUMBER.fullmatch(name):
        return name
    number = Decimal(name.replace(",", "."))
    may_be_rounded = abs(number) >= ROUNDED_FROM and int(number.as_tuple().exponent) > 0
    return number, may_be_rounded
