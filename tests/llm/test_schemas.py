import pytest
from support.hosted_llm import SCHEMA

from straynode.llm.schemas import describe, for_servers, parse_reply


def test_description():
    assert describe(SCHEMA) == '{"text": string, "links": [2 x "Weak"|"Strong"]}'


def test_bounds_that_a_server_lacks_become_descriptions():
    fields = for_servers(SCHEMA, enforced=("minItems", "maxItems"))["properties"]
    assert fields["text"] == {"type": "string", "description": "(minLength: 5, maxLength: 40)"}
    assert fields["links"] == SCHEMA["properties"]["links"]


def test_case_is_restored_and_a_long_string_is_cut_at_a_word():
    reply = parse_reply(
        '{"text": "' + "eleven char " * 5 + '", "links": ["weak", "STRONG"]}', SCHEMA
    )
    assert reply == {"text": " ".join(["eleven char"] * 3), "links": ["Weak", "Strong"]}


@pytest.mark.parametrize(
    "text",
    [
        '{"text": "long enough", "links": ["Weak"',
        '{"text": "long enough", "links": ["Weak", "Weak", "Weak"]}',
        '{"text": "long enough", "links": ["Weak", "Middling"]}',
        '{"text": "half a pair \\ud83d", "links": ["Weak", "Weak"]}',
        '{"text": "no", "links": ["Weak", "Weak"]}',
        '{"text": "long enough"}',
        "null",
    ],
)
def test_anything_else_is_invalid(text):
    with pytest.raises(ValueError, match="the reply"):
        parse_reply(text, SCHEMA)
