import pytest

from straynode.graph.ids import match_ids

KNOWN = ["1110", "007", "=a", "1e5", "08", "8", "123457000000", "2301.10", "café", "10000000"]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        *((spelling, "1110") for spelling in ("1110.0", "1110,0", "1,110", "1.110000e+03")),
        *(("7", "007"), ("'=a", "=a"), ("1.00E+05", "1e5"), ("2301.1", "2301.10")),
        *(("cafe\u0301", "café"), ("1e+07", "10000000"), ("8", "8")),
        *((spelling, None) for spelling in ("8.0", "1.23457E+11", "1111", "CAFÉ", "")),
    ],
)
def test_an_id_is_found_however_it_was_respelled_unless_that_is_unsure(given, meant):
    (position,), (respelled,) = match_ids([given], KNOWN)
    assert (KNOWN[position] if position >= 0 else None) == meant
    assert respelled == (meant not in (given, None))
