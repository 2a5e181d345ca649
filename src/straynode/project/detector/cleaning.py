"""Prepares a user's graph for a fit, and adds to its data checks what was done to the texts."""

from dataclasses import replace

from straynode.encode.language import choose_encoder
from straynode.encode.spec import EncoderSpec
from straynode.graph.assemble import Checks
from straynode.graph.columns import counted, show
from straynode.graph.model import Graph
from straynode.text.cleaner import Cleaner


def clean_graph(graph: Graph, checks: Checks) -> tuple[Graph, Checks, Cleaner]:
    """The graph without markup and boilerplate, and `checks` with what was removed."""
    cleaner, texts, removed = Cleaner.learn(graph.texts)
    notes = []
    if count := removed["texts_with_markup"]:
        notes.append(f"Reduced the HTML, Markdown or e-mail of {counted(count, 'text')} to words.")
    if count := removed["texts_with_boilerplate"]:
        example = show([removed["boilerplate"][0]["passage"]])
        notes.append(f"Left repeated passages out of {counted(count, 'text')}, such as {example}.")
    return replace(graph, texts=texts), with_checks(checks, removed | {"notes": notes}), cleaner


def suited_encoder(texts: list[str]) -> tuple[str, Checks]:
    """The model for a user who names none, and the checks that say so."""
    spec, reason = choose_encoder(texts)
    return spec.model, {"notes": [reason] if reason else []}


def encoder_checks(encoder: EncoderSpec, cut: int) -> Checks:
    """`cut` texts are longer than the encoder reads."""
    note = f"The encoder read only the start of {counted(cut, 'text')}, up to its limit of tokens."
    return {"encoder": encoder.model, "texts_cut": cut, "notes": [note] * bool(cut)}


def with_checks(checks: Checks, more: Checks) -> Checks:
    return checks | more | {"notes": [*checks.get("notes", []), *more.get("notes", [])]}


def changed_texts(raw: Graph, cleaned: Graph) -> dict[str, str]:
    """The texts that cleaning changed, as they were, by id."""
    rows = zip(raw.ids, raw.texts, cleaned.texts, strict=True)
    return {id_: text for id_, text, kept in rows if text != kept}
