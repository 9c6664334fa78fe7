"""What `rank_and_certify` returns."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from npgene.errors import InputError, listing
from npgene.panel.panel import Panel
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
    left_out: pd.DataFrame | None  # the errors at each site, of a rule made without it
    signatures: pd.DataFrame | None
    _outcome: Outcome = field(repr=False)

    @classmethod
    def of(cls, outcome: Outcome) -> Certification:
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
            left_out=outcome.left_out,
            signatures=outcome.signatures if options.signatures else None,
            _outcome=outcome,
        )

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
