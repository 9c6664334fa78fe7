"""Labels as people write them: found whatever their case, spacing or YAML type."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools
from npgene.errors import InputError, listing

_BLANKS = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "--", "'--", ".", "?"}
    | {f"[{why}]" for why in ("not available", "not applicable", "not evaluated", "unknown")}
)
_STRAY = " .,;:'\"\u200b\ufeff"


def as_text(values: Any) -> np.ndarray:
    """Labels of any type as text: "" where missing, and 1.0 as "1"."""
    codes, distinct = pd.factorize(pd.Series(values))
    return np.array([*map(_text, distinct), ""], object)[codes]


def _text(value: object) -> str:
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if whole else str(value)


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def has_column(samples: pd.DataFrame, name: str) -> bool:
    return any(_fold(column) == _fold(name) for column in samples)


def column_of(samples: pd.DataFrame, name: str) -> pd.Series:
    """A column of the sample table, whatever its case if that leaves one."""
    found = [name] if name in samples else [c for c in samples if _fold(c) == _fold(name)]
    if len(found) == 1:
        return samples[found[0]]
    if samples.columns.empty:
        raise InputError(
            f"There is no column {name!r}: the expression file carries no labels. "
            "Give a sample sheet (`samples`) with one row per sample."
        )
    raise InputError(f"The samples have no column {name!r}. They have {listing(samples, 30)}.")


def is_blank(column: pd.Series) -> Bools:
    codes, distinct = pd.factorize(column)
    return np.array([_fold(text) in _BLANKS for text in distinct], bool)[codes]


class Labels:
    """One column of labels. Those that differ only by case or surrounding space are one."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column.name
        codes, distinct = pd.factorize(column)
        self._spellings: dict[str, str] = {}
        for text in distinct[np.argsort(-np.bincount(codes), kind="stable")]:
            self._spellings.setdefault(_fold(text), text.strip())
        self.values = np.array([self._spellings[_fold(text)] for text in distinct], object)[codes]
        self.blank = is_blank(column)

    def find(self, wanted: object) -> str:
        """The label that a config value or an argument stands for, in its commonest spelling."""
        if isinstance(wanted, str):
            found = [text for key, text in self._spellings.items() if key == _fold(wanted) and key]
        else:  # YAML makes True of `yes`, 517 of `01005` and 1.1 of `1.10`
            found = [text for text in self._spellings.values() if _means(text, wanted)]
        if len(found) > 1:
            raise InputError(
                f"{wanted!r} could be any of {listing(found)} in column {self.column!r}. "
                "Put the label in quotes."
            )
        if not found:
            counts = pd.Series(self.values[~self.blank]).value_counts()
            have = f"Its labels are {listing(counts.index, 20)}" if len(counts) else "It is empty"
            raise InputError(
                f"No sample has the label {wanted!r} in column {self.column!r}. {have}."
            )
        return found[0]

    def lookalikes(self, label: str) -> list[str]:
        """Other labels that are this one but for stray punctuation."""
        bare = _fold(label).strip(_STRAY)
        return [t for key, t in self._spellings.items() if t != label and key.strip(_STRAY) == bare]

    def among(self, labels: Iterable[str]) -> Bools:
        """Which samples have one of these labels; those that no sample has are passed over."""
        spelled = [self._spellings[key] for key in map(_fold, labels) if key in self._spellings]
        return pd.Index(self.values, object).isin(spelled)


def _means(text: str, wanted: object) -> bool:
    if text == _text(wanted):
        return True
    try:
        if float(text) == wanted:
            return True
    except ValueError:
        pass
    import yaml

    try:
        return bool(text) and bool(yaml.safe_load(text) == wanted)
    except (yaml.YAMLError, ValueError):
        return False


def one_or_more(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | np.ndarray) else [value]
