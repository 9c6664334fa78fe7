"""Published signatures: weights that are used as they are."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.probes import best_rows
from npgene.errors import InputError, listing
from npgene.rank.kind import Kind
from npgene.rank.options import CertifyOptions
from npgene.rank.settings import EXPECTED, FEWEST_SAMPLES
from npgene.rank.study import Study
from npgene.scorers.functions import Weights
from npgene.stats.accuracy import auc_of
from npgene.stats.separation import Sizes, error_and_auc

COLUMNS = (
    *("feature", "alpha", "rank", EXPECTED, "auc", "direction"),
    *("n_genes", "n_genes_found", "missing_genes", "status"),
)
_LEAST_FOUND = 0.5  # of its genes; with fewer it is another signature


class Signature(Kind):
    """A high score is taken to mean the positive class, unless the samples disagree."""

    name, section, plural = "signature", "signatures", "signatures"

    def __init__(self, study: Study, feature: str, weights: Sequence[tuple[Any, float]]) -> None:
        self.study, self.feature = study, feature
        cohort = study.cohort
        self._genes = np.array([gene for gene, _ in weights], object)
        self._published = np.array([weight for _, weight in weights])
        self._all_rows = best_rows(study.given, list(self._genes))
        if not (found := self._all_rows >= 0).any():
            raise InputError(
                f"The signature {feature!r} names {listing(self._genes, 3)}, and the input has "
                f"none of them. Its genes are named like {listing(cohort.genes[:2])}."
            )
        if len(set(self._all_rows[found])) < found.sum():
            twice = self._genes[found & pd.Index(self._all_rows).duplicated(keep=False)]
            raise InputError(f"In the signature {feature!r}, {listing(twice)} are one gene.")

    def wanted(self, table: pd.DataFrame, options: CertifyOptions) -> pd.DataFrame:
        return table.assign(scorer=f"negated {self.name}" if self._higher else self.name)

    def rows(self, feature: Any) -> Ints:
        return self._all_rows[self._usable]

    def fit(self, scorer: str, X: Floats, other: Bools) -> Weights:
        """Low scores mean the protected class, so the published score may be negated."""
        return Weights(self._published[self._usable] * (-1 if self._higher else 1), 0.0)

    def lowest_other(self, scorer: str, rows: Ints, function: Any) -> float | None:
        scores, other = self._scores
        return float((scores * (-1 if self._higher else 1))[other].min())

    @property
    def is_fixed(self) -> bool:
        """Whether nothing in its score was taken from the samples: no sign, alignment, reference
        for size factors, choice of probe or of genes.
        """
        study, found = self.study, self._all_rows >= 0
        as_stated = self._higher == study.samples.classes.protected_is_positive
        by_name = study.given.finder.rows(self._genes[found])
        chosen = (by_name < 0).any() or study.given.repeated[by_name].any() or study.given.parts
        prepared = len(study.sites) > 1 or study.cohort.ratios is not None
        return as_stated and not chosen and not prepared and bool(self._usable[found].all())

    @property
    def measured(self) -> pd.DataFrame:
        """A row for each α, without its rank."""
        settings, rows = self.study.settings, []
        facts = {
            "feature": self.feature,
            "n_genes": len(self._genes),
            "n_genes_found": int(self._usable.sum()),
            "missing_genes": ", ".join(map(str, self._genes[~self._usable])) or None,
        }
        for alpha in settings.alphas:
            rows.append({"alpha": alpha, **facts, **self._at(alpha)})
        return pd.DataFrame(rows, columns=COLUMNS).astype({EXPECTED: float, "auc": float})

    def _at(self, alpha: float) -> dict[str, Any]:
        if self._usable.mean() < _LEAST_FOUND:
            return {"status": "too few genes"}
        scores, other = self._scores
        sizes = Sizes(alpha, (~other).sum(), other.sum())
        if min(sizes.protected, sizes.other) < FEWEST_SAMPLES:
            return {"status": "too few samples"}
        if not self.study.settings.resolves(alpha, sizes.protected):
            return {"status": "too few samples for this alpha"}
        error, auc = error_and_auc(scores[None] * (-1 if self._higher else 1), other, alpha)
        return {
            EXPECTED: sizes.error(sizes.blend(error, auc))[0].round(6),
            "auc": auc[0].round(6),
            "direction": "higher" if self._higher else "lower",
            "status": "ok",
        }

    @cached_property
    def _usable(self) -> Bools:
        """Which of its genes are found, and have enough values."""
        usable, other = self._all_rows >= 0, self.study.ranking.units.other
        missing = np.isnan(self.study.ranking.samples_by_genes(self._all_rows[usable]))
        worst = np.maximum(missing[other].mean(axis=0), missing[~other].mean(axis=0))
        usable[usable] = worst <= self.study.settings.max_missing
        return usable

    @cached_property
    def _scores(self) -> tuple[Floats, Bools]:
        """As published, of the ranking samples that have one; and their classes."""
        values = self.study.aligned.samples_by_genes(self._all_rows[self._usable])
        scores = Weights(self._published[self._usable], 0.0).score(values)
        return scores[~np.isnan(scores)], self.study.ranking.units.other[~np.isnan(scores)]

    @cached_property
    def _higher(self) -> bool:
        """Whether the published score is, in the protected class."""
        return not auc_of(*self._scores) > 0.5


def signatures_of(study: Study) -> list[Signature]:
    return [Signature(study, name, weights) for name, weights in study.options.signatures.items()]


def signature_table(signatures: list[Signature]) -> pd.DataFrame:
    """A row per α and signature, best first."""
    if not signatures:
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat([each.measured for each in signatures], ignore_index=True)
    table["rank"] = table.groupby("alpha")[EXPECTED].rank(method="first").astype("Int64")
    places = pd.factorize(table["alpha"])[0]
    return table.iloc[np.lexsort((table[EXPECTED], places))].reset_index(drop=True)


def checked_weights(name: Any, weights: Any) -> list[tuple[Any, float]]:
    """From a Series or a mapping of genes to weights, or from pairs of them."""
    if not isinstance(weights, Mapping | pd.Series | list) or not len(weights):
        raise InputError(f"The signature {name!r} must map genes to weights, as a Series does.")
    pairs = []
    for pair in weights if isinstance(weights, list) else weights.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise InputError(f"The signature {name!r} must map genes to weights, as a Series does.")
        gene, weight = pair
        number = pd.to_numeric(pd.Series([weight]), errors="coerce").astype(float).iloc[0]
        if not np.isfinite(number):
            raise InputError(f"In the signature {name!r}, the weight of {gene!r} is {weight!r}.")
        pairs.append((gene, float(number)))
    if not any(weight for _, weight in pairs):
        raise InputError(f"In the signature {name!r}, every weight is 0.")
    return [pair for pair in pairs if pair[1]]
