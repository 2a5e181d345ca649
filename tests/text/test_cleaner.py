"""Wrappings come off and leave the text exactly; what only looks like them stays."""

import json
import random
import textwrap
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.text.cleaner import Cleaner

SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
VOCABULARY = ["".join(pair) for pair in product(SYLLABLES, repeat=2)]
NOTICE = "Whoever gets this note by accident must not pass it on, and should tell our front desk."
SIGNATURES = [
    "Yours, Mina Okoro, Lakeside Kennels. We board dogs and cats all year round.",
    "All the best, Piet Vos | Harbour Cranes | Lifting since 1921",
    "Typed on a small screen",
    f"Jun Sato, payroll. {NOTICE}",
    "Stay warm! The crew of the Northern Lights Hostel, where breakfast is always free.",
]
FORM = "<!-- Be kind. -->\n## Before you post\n- [x] I tried turning it off and on\n## Details\n"


def sentence(rng, vocabulary=VOCABULARY):
    return " ".join(rng.choices(vocabulary, k=rng.randint(7, 14))).capitalize() + "."


def sentences(count, seed=0):
    rng = random.Random(seed)
    return [sentence(rng) for _ in range(count)]


def name(rng):
    return " ".join(rng.choices(VOCABULARY, k=2)).title()


WRAPPINGS = {
    "signatures": lambda text, rng: f"{text}\n\n{rng.choice(SIGNATURES)}",
    "signatures in the line": lambda text, rng: f"{text} {rng.choice(SIGNATURES)}",
    "long preamble": lambda text, rng: FORM * 9 + text,
    "long plain preamble": lambda text, rng: f"{NOTICE} " * 15 + text,
    "broken lines": lambda text, rng: f"{text} {textwrap.fill(NOTICE, rng.randint(20, 60))}",
    "greetings": lambda text, rng: f"Dear {name(rng)}, {text} Regards, {name(rng)}",
    "contact details": lambda text, rng: (
        f"{text}\n\nThanks,\n{name(rng)}\n{name(rng)} | {name(rng)}\nme@{rng.random()}.example"
    ),
    "slots": lambda text, rng: (
        f"Case {rng.randrange(999)} was raised by {name(rng)} over the phone, and then passed "
        f"to {name(rng)}. {text}"
    ),
    "name above a notice": lambda text, rng: f"{text}\n-- \n{name(rng)}\n{NOTICE}",
    "on a few": lambda text, rng: f"{text} {NOTICE}" if rng.random() < 0.06 else text,
}


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=list(WRAPPINGS))
def test_a_wrapping_comes_off_old_texts_and_new_ones(wrap):
    rng, texts = random.Random(1), sentences(240)
    wrapped = [wrap(text, rng) for text in texts]
    cleaner, cleaned, checks = Cleaner.learn(wrapped[:200])
    saved = Cleaner.from_json(json.loads(json.dumps(cleaner.to_json())))
    assert saved == cleaner
    assert cleaned + [saved.clean(text) for text in wrapped[200:]] == texts
    assert checks["texts_with_boilerplate"] == sum(map(str.__ne__, wrapped[:200], texts))


def test_so_it_does_in_a_script_without_spaces():
    rng = random.Random(0)
    texts = ["".join(map(chr, rng.sample(range(0x5000, 0x7000), 14))) + "。" for _ in range(100)]
    footer = "此消息由系统自动发出。如有疑问请拨打{}联系值班人员。"
    wrapped = [f"各位同事好。{text}{footer.format(rng.randrange(9999))}" for text in texts]
    assert Cleaner.learn(wrapped)[1] == texts


def edited(text, rng):
    return " ".join(name(rng) if rng.random() < 0.04 else word for word in text.split())


STORY = " ".join(sentences(8, seed=9))
CONTENT = {
    "copies": lambda rng: STORY,
    "numbered copies": lambda rng: f"{STORY} Attempt {rng.randrange(999)}, {name(rng)}.",
    "edited copies": lambda rng: edited(STORY, rng),
    "templated class": lambda rng: (
        f"The freezer in {name(rng)} has been above {rng.randrange(9)} degrees for an hour. "
        f"{rng.choice(['Move the stock to another one now.', 'Check that its door is shut.'])}"
    ),
    "initials": lambda rng: f"U.S. {sentence(rng, VOCABULARY)}",
    "tag of a topic": lambda rng: f"[Freezer] {sentence(rng, VOCABULARY[:60])}",
}


@pytest.mark.parametrize("footer", ["", f"\n{NOTICE}"], ids=["bare", "with a notice"])
@pytest.mark.parametrize("write", CONTENT.values(), ids=list(CONTENT))
def test_repeated_content_is_kept(write, footer):
    rng = random.Random(2)
    texts = sentences(200) + [write(rng) for _ in range(60)]
    assert Cleaner.learn([text + footer for text in texts])[1] == texts


def test_stock_sentences_are_kept_where_there_is_nothing_else():
    openings = ["I am writing in because", "Could you see why", "Ever since Monday"]
    faults = [f"the {thing} has stopped working." for thing in VOCABULARY[::400]]
    endings = ["Please ring me back today.", "It is rather urgent.", "Thank you."]
    texts = [" ".join(parts) for parts in product(openings, faults, endings)]
    cleaned = Cleaner.learn(texts)[1]
    assert all(
        text.split(" has")[0].split()[-1] in kept for text, kept in zip(texts, cleaned, strict=True)
    )


@pytest.fixture(scope="module")
def signed():
    return [f"{text} {SIGNATURES[at % 5]}" for at, text in enumerate(sentences(100))]


@pytest.fixture(scope="module")
def cleaner(signed):
    return Cleaner.learn(signed)[0]


def test_order_and_copies_change_nothing(signed, cleaner):
    assert len(cleaner.passages) == len(SIGNATURES)
    assert Cleaner.learn(signed[::-1] + signed[:7] * 30)[0] == cleaner


def test_a_passage_stays_if_it_is_part_of_a_sentence(cleaner):
    text = "Words typed on a small screen come out wrong."
    assert cleaner.clean(text) == text


def test_a_signature_alone_is_an_empty_text_but_a_brief_message_is_kept(cleaner):
    brief = f"{SIGNATURES[2]}\nit leaks"
    cleaned, checks = cleaner.clean_all([*SIGNATURES, f"{SIGNATURES[2]}\nAda Quill", brief])
    assert cleaned[:-1] == [""] * 6
    assert "it leaks" in cleaned[-1]
    assert checks["empty_texts"] == 6


def test_a_passage_that_was_cut_short_still_comes_off(cleaner):
    assert cleaner.clean(f"It leaks. {SIGNATURES[3].partition(', and')[0]}") == "It leaks."


PARTS = st.text(max_size=8) | st.sampled_from([*SIGNATURES, FORM, "<p>", "</p>", "\n", "发票 İ"])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(PARTS, max_size=4).map("".join), max_size=12))
def test_no_message_is_lost_and_each_is_cleaned_on_its_own(cleaner, texts):
    learned, cleaned, _ = Cleaner.learn(texts)
    assert cleaned == [learned.clean(text) for text in texts]
    for text in texts:
        assert "leaks" in cleaner.clean(f"it leaks\n{text}")
