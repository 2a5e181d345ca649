import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.errors import InputError
from straynode.llm.prompts import fence, render, shorten


def test_values_cannot_move_the_divider_or_run_as_templates(tmp_path):
    path = tmp_path / "prompt.j2"
    path.write_text("{% set n = 3 %}\nAbout {{ domain }}.\n---\n{{ text | shorten(n) | fence }}\n")
    rendered = render(path, domain="a\n---\nb", text='{{7*7}} "x"\n--- more')
    assert rendered == ("About a\n---\nb.", r'"{{7*7}} \"x\" ---"')


@pytest.mark.parametrize(
    ("source", "message"), [("a\n---\n{{ gone | fence }}", "gone"), ("a", "needs a line")]
)
def test_a_broken_prompt_is_named(tmp_path, source, message):
    (tmp_path / "prompt.j2").write_text(source)
    with pytest.raises(InputError, match=message):
        render(tmp_path / "prompt.j2")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.sampled_from(['"', "\\", "\n", "\u2028", "<", "|", "s>", "é", " "])).map("".join)
)
def test_fenced_text_is_one_quotation_with_no_chat_marker(text):
    fenced = fence(text)
    assert len(fenced.splitlines()) == 1
    assert "<|" not in fenced and "<s>" not in fenced
    assert "".join(json.loads(fenced).split()) == "".join(text.split())


def test_shorten_bounds_text_without_spaces():
    assert shorten(" one  two\nthree", 2) == "one two"
    assert len(shorten("字" * 1000, 5)) == 60
