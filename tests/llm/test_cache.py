import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.hosted_llm import make_llm, questions

from straynode.errors import InputError, StraynodeError
from straynode.llm.cache import export_replies, import_replies


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: b"",
        lambda own, other: own[:50],
        lambda own, other: bytes(len(own)),
        lambda own, other: own.replace(b'"text": "', b'"text": "x'),
        lambda own, other: other,
    ],
)
def test_a_damaged_entry_is_asked_again(server, tmp_path, damage):
    expected = make_llm(server.url, tmp_path).ask(questions(2))
    own, other = (tmp_path / "cache").rglob("*.json")
    own.write_bytes(damage(own.read_bytes(), other.read_bytes()))
    assert make_llm(server.url, tmp_path).ask(questions(2)) == expected
    assert len(server.requests) == 3


def test_a_full_disk_stops_the_spending_and_leaves_no_entry(server, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    llm = make_llm(server.url, tmp_path, "openai-compatible", concurrency=1)
    with pytest.raises(OSError, match="No space"):
        llm.ask(questions(5))
    assert len(server.requests) == 1
    assert llm.estimate(questions(5))["calls"] == 5


@pytest.mark.parametrize("batch", [False, True])
def test_two_working_directories_pay_once_for_a_shared_cache(server, tmp_path, batch):
    server.latency = 0.02
    llms = [make_llm(server.url, tmp_path / name, cache=tmp_path, batch=batch) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda llm: llm.ask(questions(20)), llms)
    assert first == second and all(first)
    assert len(server.requests) == 20


def test_an_export_replays_with_no_key(server, tmp_path, monkeypatch):
    server.fault = lambda call: "refuse" if call.prompt == "Question 0" else None
    author = make_llm(server.url, tmp_path / "author", attempts=1)
    expected = author.ask(questions(10))
    file = tmp_path / "replies.jsonl.gz"
    assert export_replies(tmp_path / "author" / "cache", file) == 10
    assert [import_replies(tmp_path / "cache", file) for _ in range(2)] == [10, 0]
    monkeypatch.delenv("OPENAI_API_KEY")
    reader = make_llm(server.url, tmp_path, replay=True, budget=0)
    assert reader.ask(questions(10)) == expected
    assert reader.usage() == author.usage() | {"cached": 10}
    with pytest.raises(StraynodeError, match="lacks 1 of the replies"):
        reader.ask(questions(11))
    assert len(server.requests) == 10

    whole = file.read_bytes()
    for damaged in (whole[:-20], b"text", gzip.compress(gzip.decompress(whole) + b"{}\n")):
        file.write_bytes(damaged)
        with pytest.raises(InputError):
            import_replies(tmp_path / "empty", file)
    assert not (tmp_path / "empty").exists()
