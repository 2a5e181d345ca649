"""Words and key terms, in scripts with and without spaces."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.text.terms import key_terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It isn\u2019t C++ or C#!", ["it", "isn't", "c++", "or", "c#"]),
        ("无法下载PDF发票。", ["无法", "下载", "pdf", "发票"]),
        ("ฉันไม่สามารถ", ["ฉัน", "ไม่", "สามารถ"]),
        ("मेरा खाता बंद है", ["मेरा", "खाता", "बंद", "है"]),
        ("", []),
    ],
)
def test_words_are_whole_in_any_script(text, expected):
    assert words(text) == expected


def test_chinese_terms_are_short_words():
    def tickets(*problems):
        parts = product(["您好", "我想问一下", "昨天开始"], problems, ["请帮忙。", "为什么呢。"])
        return ["".join(part) for part in parts]

    parcels = tickets("包裹一直没有送到", "包裹外面破损")
    logins = tickets("密码总是错误", "忘记了密码")
    terms = key_terms([parcels, logins], parcels + logins)
    assert [found[0] for found in terms] == ["包裹", "密码"]
    assert {len(term) for found in terms for term in found} <= {2, 3, 4}


def test_terms_have_no_fragments_addresses_or_function_words():
    english = ["My car isn't starting", "The car's door won\u2019t open, see https://a.example/b"]
    german = ["Ich habe die Rechnung nicht", "Die Rechnung ist nicht da"]
    french = ["Je ne peux pas ouvrir l'application", "L'application ne démarre pas"]
    terms = key_terms([english, german, french], [*english, *german, *french, "other"])
    assert terms[0] == ["car", "door", "open", "starting"]
    assert terms[1] == ["rechnung"]
    assert terms[2] == ["application", "démarre", "ouvrir"]


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.text("abc 发票'", max_size=12), max_size=12), st.randoms())
def test_terms_ignore_order_and_copies(texts, random):
    group = texts[:4]
    again = [random.sample(part * 2, 2 * len(part)) for part in (group, texts)]
    assert key_terms([again[0]], again[1]) == key_terms([group], texts)
