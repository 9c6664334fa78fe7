"""One contrast from cohort to tables, for the Python functions, commands and steps alike."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from npgene.certify.capacity import check_holdout, check_named
from npgene.cohort.cohort import Cohort
from npgene.cohort.gene_sets import GeneSets
from npgene.errors import InputError, about
from npgene.parallel import thread_count
from npgene.pipeline.overview import sample_lines
from npgene.rank.classes import studies_of
from npgene.rank.settings import Options
from npgene.rank.study import Study

if TYPE_CHECKING:
    from npgene.certify.calibration import Certificate
    from npgene.rank.kinds import RankedKind


class Analysis:
    """It has one study, or one for each protected class, which its tables then name."""

    def __init__(self, cohort: Cohort, options: Options, sets: GeneSets | None = None) -> None:
        self.options, self.sets = options, sets
        self.studies, self.notes = studies_of(cohort, options)

    def check(self) -> "Analysis":
        refusals = []
        for study in self.studies:
            with self._about(study):
                study.check()
            try:
                with self._about(study):
                    check_holdout(study)
            except InputError as error:
                refusals.append(error)
        # Among `each` label, a rare one may go without a rule.
        if refusals and not (self.options.get("each") and len(refusals) < len(self.studies)):
            raise refusals[0]
        return self

    @cached_property
    def kinds(self) -> list[list["RankedKind"]]:
        """Per study, the kinds of feature that the options ask to rank."""
        from npgene.rank.kinds import kinds_of

        kinds = [kinds_of(study, self.sets) for study in self.studies]
        if "certify" in self.options:
            check_named(self.studies[0], kinds[0])
        return kinds

    def rank(self, place: int, threads: int | None) -> list[pd.DataFrame]:
        """Each study's table of one of its `kinds`."""
        kinds = [own[place] for own in self.kinds]
        measured = kinds[0].measure(self.studies, thread_count(threads))
        return [kind.table(each) for kind, each in zip(kinds, measured, strict=True)]

    def lines(self) -> list[str]:
        return [
            *map(str, self.notes),
            *(line for study in self.studies for line in sample_lines(study)),
        ]

    def joined(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """One table from one for each study."""
        if not self.studies[0].part:
            return tables[0]
        labels = [study.samples.classes.protected for study in self.studies]
        joined = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
        joined.insert(0, "protected", np.repeat(np.array(labels, object), [*map(len, tables)]))
        return joined

    def parted(self, table: pd.DataFrame) -> list[pd.DataFrame]:
        if not self.studies[0].part:
            return [table]
        labels = [study.samples.classes.protected for study in self.studies]
        return [
            table[table["protected"] == label].drop(columns="protected").reset_index(drop=True)
            for label in labels
        ]

    @property
    def samples(self) -> pd.DataFrame:
        """Each sample's role. The first study holds every class."""
        return self.studies[0].samples.public

    def classifiers(self, certificates: list[list["Certificate"]]) -> dict[str, Any]:
        """The rules under their files' names, and the cascade of each α that has them all."""
        from npgene.certify.classifier import Cascade

        files: dict[str, Any] = {
            c.file: c.classifier for own in certificates for c in own if c.file
        }
        last = self.studies[-1].samples.classes.others[0]
        for alpha in self.studies[0].settings.alphas if self.options.get("priority") else ():
            chosen = (
                c
                for own in certificates
                for c in own
                if c.recommended and c.candidate.alpha == alpha
            )
            if len(rules := [c.classifier for c in chosen if c.classifier]) == len(self.studies):
                files[f"classifiers/alpha{alpha}_cascade.json"] = Cascade(
                    rules, last, alpha, self.options["delta"]
                )
        return files

    def _about(self, study: Study) -> AbstractContextManager[Any]:
        return about(f"Class {study.part[1]!r}") if study.part else nullcontext()
