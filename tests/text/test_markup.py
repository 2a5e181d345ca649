"""Markup is reduced to its text, and a text about markup is left as it is."""

import base64

import pytest

from straynode.text.markup import is_html_corpus, to_plain

HEADERS = "From: Ada <ada@a.example>\nTo: desk@a.example\n"
ENCODED = base64.b64encode("<p>Tür klemmt</p>".encode("latin-1")).decode()
MULTIPART = f"""{HEADERS}Subject: =?utf-8?q?B=C3=BCro?=
Content-Type: multipart/mixed; boundary=cut

--cut
Content-Type: text/html; charset=latin-1
Content-Transfer-Encoding: base64

{ENCODED}
--cut
Content-Type: text/plain
Content-Disposition: attachment; filename=log.txt

attached
--cut--"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "<html><head><style>p {top: 0}</style></head><body><p>Fish &amp; <b>ch</b>ips</p>"
            "<div style='display:none'><p hidden>tracker</p></div>late<br>again</body></html>",
            "Fish & chips\nlate\nagain",
        ),
        ("<p>A List<String> in a <div>, if a < b</p>", "A List<String> in a <div>, if a < b"),
        (
            "<!-- Be brief. -->\n### Problem\n\nA **bold** `<div>` and a Map<K>\n\n- [x] Checked",
            "Problem\nA bold <div> and a Map<K>\nChecked",
        ),
        (f"{HEADERS}Subject: 打印机\n\nNo toner, señor.", "打印机\nNo toner, señor."),
        (MULTIPART, "Büro\nTür klemmt"),
    ],
)
def test_markup_becomes_text(text, expected):
    assert to_plain(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Why is 1 < 2 > 0 true?",
        "Casting a List<String> to a List<Object>",
        "<div> inside <span> will not centre",
        "Is <b>this</b> the same as <strong>this</strong>?",
        "<script>go()</script> never runs",
        "What does &nbsp; mean?",
        "# load it\ndef __init__(*args): pass",
        "From: Oslo\nTo: Bergen\nThe train was late.",
    ],
)
def test_other_text_is_untouched(text):
    assert to_plain(text) == text


def test_among_html_a_tag_in_a_sentence_is_markup():
    texts = ["It is <b>very</b> late", "one<br>two", "Q&amp;A"]
    assert is_html_corpus(texts)
    assert not is_html_corpus(texts + ["plain"] * 100)
    assert [to_plain(t, among_html=True) for t in texts] == ["It is very late", "one\ntwo", "Q&A"]


@pytest.mark.parametrize(
    "text", ["<html><body><img src='a.png'></body></html>", "<p>&nbsp;</p>", "\u200b "]
)
def test_markup_without_words_is_an_empty_text(text):
    assert to_plain(text) == ""
