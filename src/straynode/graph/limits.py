"""The limits on a table's size, checked before it is held in memory."""

from straynode.errors import InputError

MAX_FILE_BYTES = 16 << 30


def check_bytes(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{source} holds more than {MAX_FILE_BYTES >> 30} GiB, which is the limit")
