"""Labels as people write them: found whatever their case, spacing or YAML type."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product, zip_longest
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats
from npgene.errors import InputError, listing

DISAGREE = "rows disagree: "  # begins a cell that merges unlike rows of a sheet
# With any brackets, and with spaces, hyphens or underscores. `None`, `ND` and `-` are labels.
_BLANK = re.compile(
    r"[\[(<]?(|n/?a|n\.[ad]\.?|#(n/a|value!|ref!|div/0!|null!)|nan|nat|null|'?--+|\.|\?+|-666|-9999?"
    r"|missing|unk(nown)?|discrepancy|pending|indeterminate|equivocal|no[ _-](data|call)"
    r"|un(determined|specified|classified|assigned|available|labell?ed)|not[ _.-]?(available|known"
    r"|applicable|evaluated|evaluable|reported|determined|specified|assessed|collected|provided"
    r"|performed|recorded|tested|done|stated|allowed to collect))[\])>]?"
)
# Labels that `others` compares for misspellings: a limit on cost, since it tries every pair.
_MOST_OTHERS, _MOST_PROTECTED = 1000, 20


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
    return any(_fold(str(column)) == _fold(name) for column in samples)


def column_of(samples: pd.DataFrame, name: str) -> pd.Series:
    """A column of the sample table, whatever its case if that leaves one."""
    if name in samples:
        found = [name]
    else:
        found = [heading for heading in samples if _fold(str(heading)) == _fold(name)]
    if len(found) == 1:
        column = samples[found[0]]
        if split := [cell for cell in column.unique() if str(cell).startswith(DISAGREE)]:
            raise InputError(
                f"The sheet has several rows for {column.eq(split[0]).idxmax()!r}, which disagree "
                f"in {name!r}: {split[0].removeprefix(DISAGREE)}. Keep one, or use another column."
            )
        return column
    if samples.columns.empty:
        raise InputError(
            f"There is no column {name!r}: the expression file carries no labels. "
            "Give a sample sheet (`samples`) with one row per sample."
        )
    raise InputError(f"The samples have no column {name!r}. They have {listing(samples, 30)}.")


def is_blank(column: pd.Series) -> Bools:
    codes, distinct = pd.factorize(column)
    return np.array([bool(_BLANK.fullmatch(_fold(text))) for text in distinct], bool)[codes]


def numbers_in(column: pd.Series, what: str) -> Floats:
    """With NaN where it is blank. `what` names it in a message."""
    blank = is_blank(column)
    numbers = pd.to_numeric(column.str.strip().where(~blank), errors="coerce").to_numpy(float)
    if (bad := ~blank & ~np.isfinite(numbers)).any():
        raise InputError(f"{what} must be a number, and is {listing(column[bad].unique(), 3)}.")
    return numbers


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

    def select(self, wanted: Any) -> list[str]:
        """The labels that a config means: one, a list, or those within `at_least` and `at_most`."""
        if not isinstance(wanted, Mapping):
            return list(dict.fromkeys(self.find(label) for label in one_or_more(wanted)))
        if (
            not wanted
            or set(wanted) - {"at_least", "at_most"}
            or not all(isinstance(x, Real) for x in wanted.values())
        ):
            raise InputError(f"Bounds are numbers under `at_least` and `at_most`, not {wanted!r}.")
        labels = pd.Series(pd.unique(self.values[~self.blank]))
        numbers = pd.to_numeric(labels, errors="coerce")
        if numbers.isna().any():
            raise InputError(
                f"Column {self.column!r} holds {listing(labels[numbers.isna()], 3)}, and bounds "
                "need numbers. List the labels instead."
            )
        low = wanted.get("at_least", -np.inf)
        high = wanted.get("at_most", np.inf)
        return labels[numbers.between(low, high)].tolist()

    def others(self, *protected: str) -> list[str]:
        """Every other label, unless one may be a protected label misspelt."""
        others = sorted(set(self.values[~self.blank]) - {*protected})
        for other, label in product(others[:_MOST_OTHERS], protected[:_MOST_PROTECTED]):
            if _alike(other, label):
                raise InputError(
                    f"The label {other!r} looks like {label!r}, and would join the other "
                    "class. Correct it, or list the labels of `other`."
                )
        return others

    def among(self, labels: Iterable[str]) -> Bools:
        """Which samples have one of these labels; those that no sample has are passed over."""
        spelled = [self._spellings[key] for key in map(_fold, labels) if key in self._spellings]
        return pd.Index(self.values, object).isin(spelled)


def _alike(one: str, two: str) -> bool:
    """Whether two labels differ by punctuation or a typo, not as LumA and LumB or II and III."""
    with suppress(ValueError):
        return float(one) == float(two)
    first, second = _words(one), _words(two)
    if "".join(first) == "".join(second):
        return True
    unlike = [pair for pair in zip_longest(first, second, fillvalue="") if pair[0] != pair[1]]
    short, long = sorted(unlike[0], key=len)
    if len(unlike) > 1 or len(short) < 4 or len(long) < 5 or not (short + long).isalpha():
        return False
    return _one_edit_apart(short, long)


def _one_edit_apart(short: str, long: str) -> bool:
    """Whether two unlike words differ by one insertion, transposition or inner substitution."""
    at = next(i for i, (a, b) in enumerate(zip_longest(short, long)) if a != b)
    if len(short) < len(long):  # a letter in front negates, as in `atypical`
        return at > 0 and short[at:] == long[at + 1 :]
    swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    substituted = 0 < at < len(short) - 1 and short[at + 1 :] == long[at + 1 :]
    return swapped or substituted


def _words(label: str) -> list[str]:
    """Without accents, case and punctuation, but for the signs that mean something."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", label) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\w)[-–](?=\w)", " ", plain).casefold()
    return re.findall(r"[^\W\d_]+|\d+(?:\.\d+)?|[-+−<>≤≥]", spaced)


def _means(text: str, wanted: object) -> bool:
    """Whether a label, read as a number or as YAML, gives the value `wanted`."""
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
    except yaml.YAMLError, ValueError:
        return False


def one_or_more(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | range | np.ndarray | pd.Index | pd.Series):
        return list(value)
    return [value]
