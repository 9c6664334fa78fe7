"""Class labels of any type, read as the protected class and the other."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from npgene.arrays import Bools
from npgene.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class BinaryLabels:
    """Two sorted `classes`, the index of the other class in them, and which samples are in it."""

    classes: NDArray[Any]
    other_index: int
    other: Bools

    @property
    def values(self) -> NDArray[Any]:
        """One label per sample."""
        return self.classes[np.where(self.other, self.other_index, 1 - self.other_index)]

    @property
    def other_label(self) -> Any:
        return self.classes[self.other_index]

    @property
    def names(self) -> tuple[str, str]:
        """The protected and the other class, as text."""
        return str(self.classes[1 - self.other_index]), str(self.other_label)

    def for_learner(self) -> BinaryLabels:
        """These labels where scikit-learn takes them for classes, and 0 and 1 where it does not."""
        classes = self.classes.tolist()
        text = all(isinstance(label, str) for label in classes)
        whole = self.classes.dtype.kind in "biuf" and all(label % 1 == 0 for label in classes)
        return self if text or whole else replace(self, classes=np.arange(2))


def read_labels(y: Any, protected: Any, classes: NDArray[Any] | None = None) -> BinaryLabels:
    """Read y, of shape (samples,). Where `classes` are given, y may lack one of them.

    Examples
    --------
    >>> labels = read_labels(["tumour", "normal", "tumour"], protected="tumour")
    >>> labels.names, labels.other.tolist()
    (('tumour', 'normal'), [False, True, False])
    """
    values = label_array(y)
    if classes is None:
        classes = two_classes(values)
    matches = [bool(label == protected) for label in classes.tolist()]
    if sum(matches) != 1:
        found = " or ".join(repr(label) for label in classes.tolist())
        raise InputError(f"protected must be one of the two classes, {found}, not {protected!r}.")
    other_index = matches.index(False)
    other = values == classes[other_index]
    unknown = ~other & (values != classes[1 - other_index])
    if unknown.any():
        raise InputError(
            f"The label {listing(pd.unique(values[unknown]))} is neither of the two classes, "
            f"{listing(classes)}."
        )
    return BinaryLabels(classes, other_index, other)


def label_array(y: Any) -> NDArray[Any]:
    """y as an array of shape (samples,) with no missing label."""
    if y is None:
        raise InputError("This requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = column_or_1d(values, warn=True)
    if values.ndim != 1:
        raise InputError(
            f"y should be a 1d array, a label per sample, not of shape {values.shape}."
        )
    if missing := int(pd.isna(values).sum()):
        raise InputError(f"y lacks {missing:,} labels (NaN or None). Leave those samples out.")
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Label the classes with text or real numbers.")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError("y contains infinity, which is no class. Leave those samples out.")
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("integer", "boolean"):
        return np.array(values.tolist())
    return values


def two_classes(values: NDArray[Any]) -> NDArray[Any]:
    """The distinct labels, sorted; refused unless there are two."""
    found = pd.unique(values) if values.dtype == object else np.unique(values)
    if len(found) > 2:
        kind = "continuous values" if values.dtype.kind == "f" else "classes"
        raise InputError(
            f"Only binary classification is supported. y has {len(found):,} {kind}: "
            f"{listing(found)}. Keep two classes, or merge all but the protected one."
        )
    if len(found) < 2:
        held = f"one class, {listing(found)}" if len(found) else "no samples"
        raise InputError(f"y has {held}. Samples of two classes are needed.")
    try:
        return np.sort(found)
    except TypeError:
        return found[np.argsort([str(label) for label in found])]
