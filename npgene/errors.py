"""The error that users are meant to read."""

from collections.abc import Iterable


class InputError(ValueError):
    """The input cannot be used. The message names the cause and what would work."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items, for a message."""
    texts = [repr(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
