"""A text file's bytes as UTF-8."""

import io
import re

from straynode.errors import InputError
from straynode.graph.columns import show

CHUNK = 1 << 20
ASCII = bytes(range(128))


def to_utf8(source: str, raw: bytes, stated: str | None, name: str) -> tuple[bytearray, list[str]]:
    """With no byte-order mark and a line feed after every line. A note names another encoding."""
    encoding = stated or _detected(raw)
    if not encoding.startswith("utf") and _is_mostly_utf8(raw, stated is not None):
        if stated:
            raise InputError(f"{source} is utf-8 text, not {stated}: change or omit `encoding`")
        encoding = "utf-8"  # so that the damaged line is named
    data = bytearray()
    # A byte that does not decode becomes a surrogate, whose place in the text gives its line.
    text = io.TextIOWrapper(io.BytesIO(raw), encoding, errors="surrogateescape")
    try:
        while chunk := text.read(CHUNK):
            data += (chunk if data else chunk.lstrip("\ufeff")).encode()
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeEncodeError) else ""
        line = data.count(b"\n") + before.count("\n") + 1
        raise InputError(
            f"{source}, line {line}: this is not {encoding} text; save the whole file as UTF-8, "
            "or name its encoding with `encoding`"
        ) from None
    if not data.endswith(b"\n"):
        data += b"\n"
    if encoding.startswith("utf-8") or (raw.isascii() and raw.startswith(data[:4])):
        return data, []
    note = f"Read {name} as {encoding}"
    if not encoding.startswith("utf") and (found := re.search(rb"[\x80-\xff]", data)):
        near = data[max(0, found.start() - 12) : found.start() + 24].decode(errors="ignore")
        note += f"; if {show([' '.join(near.split())])} looks wrong, name another with `encoding`"
    return data, [f"{note}."]


def _detected(raw: bytes) -> str:
    """chardet names no encoding for text with many control characters, such as pasted logs."""
    from chardet import EncodingEra, detect

    found = detect(
        raw,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(raw) or 1,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding="utf-8",
    )
    return found["encoding"] or "utf-8"


def _is_mostly_utf8(raw: bytes, wholly: bool) -> bool:
    """A code page decodes any bytes, and would garble UTF-8 without an error."""
    high = len(raw.translate(None, ASCII))
    stray = high and len(raw) - len(raw.decode(errors="ignore").encode())
    return high > 0 and (stray == 0 if wholly else 2 * stray < high)
