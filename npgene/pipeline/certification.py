"""What `rank_and_certify` returns."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from npgene.cohort.matrix import Matrix, gene_blocks, stored
from npgene.errors import InputError, listing
from npgene.panel.panel import Panel
from npgene.pipeline.left_out import left_out_table
from npgene.pipeline.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Certification:
    """The workflow's tables, and the classifiers under their names in `certified["classifier"]`."""

    genes: pd.DataFrame
    gene_sets: pd.DataFrame | None
    samples: pd.DataFrame
    certified: pd.DataFrame
    classifiers: dict[str, Any]
    panels: dict[str, Panel]  # by protected class
    by_batch: pd.DataFrame | None  # the holdout's errors
    signatures: pd.DataFrame | None
    _outcome: Outcome = field(repr=False)
    _threads: int = field(repr=False)
    _checksum: int | None = field(repr=False)  # of the values, which are the caller's own array

    @classmethod
    def of(cls, outcome: Outcome, threads: int) -> Certification:
        options, (genes, *sets) = outcome.analysis.options, outcome.tables
        panels = {
            each.study.samples.classes.protected: each.panel.for_new_samples()
            for each in outcome.conclusions
            if each.panel
        }
        return cls(
            genes=genes,
            gene_sets=sets[0] if sets else None,
            samples=outcome.analysis.samples,
            certified=outcome.certified,
            classifiers=outcome.files,
            panels=panels,
            by_batch=outcome.by_batch if options.contrast.batches else None,
            signatures=outcome.signatures if options.signatures else None,
            _outcome=outcome,
            _threads=threads,
            _checksum=_checksum(outcome.analysis.cohort.matrix) if options.contrast.sites else None,
        )

    @cached_property
    def left_out(self) -> pd.DataFrame | None:
        """The errors at each site, of a rule made without it; None without sites.

        It repeats the analysis for each site, and so waits until it is asked for.
        """
        if self._checksum is None:
            return None
        analysis = self._outcome.analysis
        if _checksum(analysis.cohort.matrix) != self._checksum:
            raise InputError("X has changed since this result was made. Make it again.")
        return left_out_table(analysis, self._threads)

    @property
    def comparison(self) -> pd.DataFrame:
        """The recommended rule beside each rival, at the same number of misses."""
        return self._outcome.comparison

    @property
    def panel(self) -> Panel | None:
        """The panel of the first protected class, which is usually the only one."""
        return next(iter(self.panels.values()), None)

    def recommended(self, alpha: float | None = None) -> Any:
        """The recommended `Classifier`, or the `Cascade`, at this α or at the lowest with one."""
        found = self._outcome.recommended
        if alpha is None:
            alpha = min((rule.alpha for rule in found), default=None)
        rules = [rule for rule in found if rule.alpha == alpha]
        if not rules and found:
            alphas = listing(sorted({rule.alpha for rule in found}))
            raise InputError(f"There is no rule for alpha = {alpha!r}, only for {alphas}.")
        if len(rules) != 1:
            raise InputError(
                f"There are {len(rules)} such rules. `certified` lists each with its status."
            )
        return rules[0]


def _checksum(matrix: Matrix) -> int:
    checksum = 0
    for genes in gene_blocks(matrix):
        checksum = zlib.crc32(stored(matrix.read(genes)).tobytes("A"), checksum)
    return checksum
