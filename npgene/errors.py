"""The error that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral


class InputError(ValueError):
    """The input cannot be used. The message names the cause and what would work."""


class TooFewToHoldOut(InputError):
    """An automatic holdout would leave too few samples on one side."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items, for a message."""
    texts = [repr(str(item)) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse anything but a whole number within these limits."""
    count = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if count is None or count < least or (most is not None and count > most):
        limits = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {limits}, not {value!r}.")


@contextmanager
def about(what: str) -> Iterator[None]:
    """Say what an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
