"""Whether new samples are like a rule's own, one by one and as a cohort."""

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.cohort.names import stem
from npgene.cohort.prepared import Prepared
from npgene.errors import InputError
from npgene.rule.names import GeneNames
from npgene.rule.profile import Profile
from npgene.rule.reference import Reference
from npgene.stats.robust import means

OFF_SCALE = "off the classifier's scale"
FEWEST_IN_A_COHORT = 5  # the means of fewer samples are too far from normal


class Screening:
    """Samples × genes of a reference's steady genes and of the rule's own, with NaN if absent."""

    def __init__(self, reference: Reference, steady: Floats, own: Floats, names: list[str]) -> None:
        self._reference, self._steady, self._own, self._names = reference, steady, own, names
        excluded = [each.excludes(x) for each, x in zip(reference.ranges, own.T, strict=True)]
        self._excluded = np.column_stack(excluded)
        # One wild gene, of a rule that has few, is better named than taken for another scale.
        own_off = reference.own.off_scale(own) & (self._excluded.sum(axis=1) != 1)
        self._off_scale = reference.steady.off_scale(steady) | own_off

    @property
    def reasons(self) -> np.ndarray:
        """For each sample, why it should not be called, or ""."""
        texts = np.array([f"{name} is out of range" for name in self._names], object)
        reasons = np.where(self._excluded.any(axis=1), texts[self._excluded.argmax(axis=1)], "")
        return np.where(self._off_scale, OFF_SCALE, reasons)

    def fit(self, steady: Profile) -> tuple[Floats, Bools]:
        """By the steady genes if there are any, since the rule's own would favour a class."""
        if np.isnan(self._steady).all():
            return self._reference.own.fit(self._own)
        return steady.fit(self._steady)

    def objection(self, among: Bools) -> str | None:
        """Why these samples, as a whole, were not measured as the rule's own were."""
        reference = self._reference
        out_of_range = self._excluded[among].sum(axis=0) > among.sum() / 2
        if self._off_scale[among].sum() > among.sum() / 2:
            return self._moved(among)
        if out_of_range.any():
            return self._in_words(self._names, reference.own, self._own[among], out_of_range)
        for name, each, values in zip(
            self._names, reference.ranges, self._own[among].T, strict=True
        ):
            if each.rules_out_ties(values := values[~np.isnan(values)]):
                return f"{name!r} is {values[0]:.4g} in every sample, as if it had been filled in"
        kept = among & ~self._off_scale & ~self._excluded.any(axis=1)
        if kept.sum() < FEWEST_IN_A_COHORT:
            return None
        own, steady = (
            reference.own.shift(self._own[kept]),
            reference.steady.shift(self._steady[kept]),
        )
        if own.outliers.any() and not steady.overall:
            return self._in_words(self._names, reference.own, self._own[kept], own.outliers)
        return self._moved(kept) if own.overall or steady.overall else None

    def _moved(self, among: Bools) -> str:
        """By an example: a gene that has moved further than three quarters of them."""
        reference = self._reference
        sides = [
            (reference.steady_genes, reference.steady, self._steady[among]),
            (self._names, reference.own, self._own[among]),
        ]
        gaps = [np.abs(profile.gaps(values)) for _, profile, values in sides]
        examples = [
            np.quantile(gap[gap > 0], 0.75, method="higher") if gap.any() else 0 for gap in gaps
        ]
        side = int(np.argmax(examples))
        words = self._in_words(*sides[side], gaps[side] == examples[side])
        return f"{words}, and other genes have moved too" if len(gaps[side]) > 1 else words

    @staticmethod
    def _in_words(names: list[str], profile: Profile, values: Floats, which: Bools) -> str:
        j = int(which.argmax())
        return (
            f"once prepared, {names[j]!r} is about {means(values, 0)[j]:.4g}, where the classifier "
            f"saw {profile.centres[j]:.4g} ± {profile.sds[j]:.2g}"
        )


def check_namesakes(reference: Reference, names: GeneNames, matrix: Prepared, rows: Ints) -> None:
    """A name that a file repeats tells its row only if that file has the rule's own order."""
    cohort, own = matrix.cohort, reference.namesakes
    twins = [(a, b) for b in own if stem(b) != b for a in own if a < b and stem(a) == stem(b)]
    doubtful = [*cohort.genes[rows[cohort.repeated[rows]]], *(a for a, _ in twins)]
    if not doubtful:
        return

    def misfit(name: str, row: str) -> float:
        """A robust negative log likelihood of that row's values, if they were this gene's."""
        centre, sd = own[name]
        values = matrix.samples_by_genes(cohort.finder.rows([row]))
        return float(np.nansum(np.minimum(np.abs(values - centre) / sd, 5) + np.log(sd)))

    def swapped(a: str, b: str) -> bool:
        return misfit(a, a) + misfit(b, b) > misfit(a, b) + misfit(b, a) + 2

    if (names.files and not names.own_file(cohort)) or any(swapped(a, b) for a, b in twins):
        raise InputError(
            f"Several rows are named {stem(doubtful[0])!r}, here or in the classifier's cohort, "
            "and not in one order. Give the rows in the original order, name the genes by a "
            "column of unique identifiers (`feature_column`), or `calibrate` the classifier."
        )
