"""One contrast from cohort to tables, for the Python functions, commands and steps alike."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from npgene.certify.capacity import check_holdout, check_named, check_reach
from npgene.cohort.cohort import Cohort
from npgene.cohort.follow_up import check_not_a_survival_time
from npgene.cohort.gene_sets import GeneSets
from npgene.errors import InputError, about
from npgene.pipeline.foresight import check_alignment, check_panel
from npgene.pipeline.overview import sample_lines
from npgene.rank.classes import studies_of
from npgene.rank.measured import Measured
from npgene.rank.options import Options
from npgene.rank.signatures import signatures_of
from npgene.rank.study import Study

if TYPE_CHECKING:  # these load numba, which the first steps can do without
    from npgene.panel.panel import Panels
    from npgene.rank.kinds import Ranked, RankedKind


class Analysis:
    """It has one study, or one for each protected class, which its tables then name."""

    def __init__(self, cohort: Cohort, options: Options, sets: GeneSets | None = None) -> None:
        contrast = options.contrast
        if contrast.follow_up:
            contrast.follow_up.check(cohort.samples)
            cohort = contrast.follow_up.added_to(cohort)
        elif isinstance(contrast.protected, Mapping):
            check_not_a_survival_time(cohort.samples, contrast.column)
        self.cohort, self.sets = cohort, sets
        self.studies, self.notes, self.options = studies_of(cohort, options)
        self._turned_to_cross = self.options.contrast.holdout != options.contrast.holdout

    def check(self) -> Analysis:
        """Refuse whatever a later step would, as far as that can be foreseen cheaply."""
        refusals = []
        for study in self.studies:
            with self._about(study):
                if not self.options.contrast.each:
                    check_reach(study)  # whose advice comes before that for a ranking
                study.check()
            try:
                with self._about(study):
                    check_holdout(study)
            except InputError as error:
                refusals.append(error)
        # Among `each` label, a rare one may go without a rule.
        excused = self.options.contrast.each and len(refusals) < len(self.studies)
        if refusals and not excused:
            raise refusals[0]
        if self.options.gene_sets and self.sets:
            self.options.gene_sets.statuses(self.sets)  # which refuses a set over the limit
        if self.options.certify:
            _ = self.kinds  # which refuses unknown names
        for study in self.studies:
            with self._about(study):
                check_alignment(study)
                _ = study.covariates, signatures_of(study)  # which refuse bad ones
                if self.options.panel:
                    check_panel(study, self.options.panel)
        return self

    @cached_property
    def kinds(self) -> list[list[RankedKind]]:
        """For each kind of feature that the options ask to rank, that of each study."""
        from npgene.rank.kinds import kinds_of

        by_study = [kinds_of(study, self.sets) for study in self.studies]
        check_named(self.studies[0], by_study[0])
        return [list(alike) for alike in zip(*by_study, strict=True)]

    def measure(self, threads: int, shard: int = 0, shards: int = 1) -> list[list[Measured]]:
        """Laid out as `kinds` is."""
        return [alike[0].measure(self.studies, threads, shard, shards) for alike in self.kinds]

    def rankings(self, measured: list[list[Measured]]) -> list[list[Ranked]]:
        """Laid out as `kinds` is."""
        return [
            [kind.ranked(each) for kind, each in zip(alike, own, strict=True)]
            for alike, own in zip(self.kinds, measured, strict=True)
        ]

    def table(self, threads: int) -> pd.DataFrame:
        """The ranking of an analysis that has one kind of feature."""
        (kinds,), (measured,) = self.kinds, self.measure(threads)
        return self.joined([kind.table(each) for kind, each in zip(kinds, measured, strict=True)])

    def choose_panels(self, threads: int) -> list[Panels]:
        """Each study's; none if the options ask for none."""
        from npgene.panel.panel import Panels

        options = self.options.panel
        return [Panels.choose(study, options, threads) for study in self.studies] if options else []

    def lines(self) -> list[str]:
        return self.remarks + [line for study in self.studies for line in sample_lines(study)]

    @property
    def remarks(self) -> list[str]:
        """What was done otherwise than the options say."""
        remarks = [str(note) for note in self.notes]
        if self._turned_to_cross:
            remarks.append("the samples are too few for a holdout, so the rule is cross-validated")
        cautions = self.sets.table.attrs.get("cautions", []) if self.sets else []
        return remarks + [f"caution: {line}" for line in cautions]

    def joined(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """One table from one for each study."""
        if self.studies[0].number is None:
            return tables[0]
        joined = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
        lengths = [len(table) for table in tables]
        joined.insert(0, "protected", np.repeat(np.array(self._labels, object), lengths))
        return joined

    def parted(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        """The reverse of `joined`."""
        if self.studies[0].number is None:
            return [table]
        return [
            table[table["protected"] == label].drop(columns="protected").reset_index(drop=True)
            for label in self._labels
        ]

    @property
    def samples(self) -> pd.DataFrame:
        """Each sample's role. The first study holds every class."""
        return self.studies[0].samples.public

    @property
    def _labels(self) -> list[str]:
        return [study.samples.classes.protected for study in self.studies]

    def _about(self, study: Study) -> AbstractContextManager[Any]:
        label = study.samples.classes.protected
        return nullcontext() if study.number is None else about(f"Class {label!r}")
