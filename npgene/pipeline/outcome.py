"""All that an analysis found: its tables, its rules, and the findings that a report shows."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from npgene.certify.calibration import certified_table, errors_by_batch
from npgene.certify.conclusion import conclude
from npgene.cohort.units import Units
from npgene.panel.panel import Panels
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.overview import cohort_lines, status_lines
from npgene.rank.kinds import Ranked
from npgene.report.findings import CascadeFindings, Findings
from npgene.report.gathering import parts_of
from npgene.rule.classifier import Cascade, Classifier
from npgene.rule.model import Scores
from npgene.rule.rule import NO_CALL, Rule


class Outcome:
    def __init__(
        self,
        analysis: Analysis,
        rankings: list[list[Ranked]],
        panels: list[Panels],
        left_out: pd.DataFrame | None = None,
    ) -> None:
        """From what `Analysis.rankings` and `choose_panels` give, however that was shared out."""
        self.analysis, self._rankings, self.left_out = analysis, rankings, left_out
        self.conclusions = []
        for i, study in enumerate(analysis.studies):
            own = {kinds[i]: each[i] for kinds, each in zip(analysis.kinds, rankings, strict=True)}
            self.conclusions.append(conclude(study, own, panels[i] if panels else None))

    @cached_property
    def tables(self) -> list[pd.DataFrame]:
        """The ranking of each kind of feature."""
        return [self.analysis.joined([each.table for each in alike]) for alike in self._rankings]

    @cached_property
    def certified(self) -> pd.DataFrame:
        contrast = self.analysis.options.contrast
        tables = [certified_table(each.certificates, contrast) for each in self.conclusions]
        return self.analysis.joined(tables)

    @property
    def comparison(self) -> pd.DataFrame:
        return self.analysis.joined([each.comparison for each in self.conclusions])

    @property
    def signatures(self) -> pd.DataFrame:
        return self.analysis.joined([each.signatures for each in self.conclusions])

    @property
    def by_batch(self) -> pd.DataFrame:
        return self.analysis.joined([errors_by_batch(c.certificates) for c in self.conclusions])

    @property
    def files(self) -> dict[str, Rule]:
        """Every rule that can be exported, under its file's name."""
        rules: dict[str, Rule] = {
            each.file: each.calibrated.classifier
            for conclusion in self.conclusions
            for each in conclusion.certificates
            if each.file and each.calibrated
        }
        return rules | self._cascades

    @property
    def recommended(self) -> list[Any]:
        """For each α that has one: the cascade of a `priority`, or else each class's rule."""
        if self.analysis.options.contrast.priority:
            return list(self._cascades.values())
        return list(self._recommended_classifiers)

    def findings(self, name: str) -> Findings:
        analysis, features = self.analysis, []
        for kinds, table in zip(analysis.kinds, self.tables, strict=True):
            features += status_lines(table, kinds[0].plural)
        readings = analysis.cohort.parts or {"": analysis.cohort}
        return Findings(
            name=name,
            options=analysis.options,
            readings={key: cohort.reading for key, cohort in readings.items()},
            lines={
                "input": cohort_lines(analysis.cohort),
                "samples": analysis.lines(),
                "features": features,
            },
            parts=parts_of(
                self.conclusions, [] if self.left_out is None else analysis.parted(self.left_out)
            ),
            cascades=[self._confusion(*each) for each in self._cascades.items()],
            collections=list(analysis.sets.table["collection"].unique()) if analysis.sets else [],
        )

    @property
    def _recommended_classifiers(self) -> list[Classifier]:
        return [
            each.calibrated.classifier
            for conclusion in self.conclusions
            for each in conclusion.certificates
            if each.recommended and each.file and each.calibrated
        ]

    @cached_property
    def _cascades(self) -> dict[str, Cascade]:
        """That of each α at which every class of a `priority` has a rule."""
        options, studies = self.analysis.options, self.analysis.studies
        last, cascades = studies[-1].samples.classes.others[0], {}
        for alpha in options.settings.alphas if options.contrast.priority else ():
            steps = [rule for rule in self._recommended_classifiers if rule.alpha == alpha]
            if len(steps) == len(studies):
                cascade = Cascade(steps, last, alpha, float(options.settings.delta))
                cascades[f"classifiers/alpha{alpha}_cascade.json"] = cascade
        return cascades

    def _confusion(self, file: str, cascade: Cascade) -> CascadeFindings:
        first = self.analysis.studies[0].samples  # whose calibration samples have every class
        units = first.calibration
        truth = pd.Index(cascade.classes).get_indexer(first.table["class"])[units.first_rows]
        by_step = [self._unseen_scores(step, i, units) for i, step in enumerate(cascade.steps)]
        confusions = []
        for scores in zip(*by_step, strict=True):  # in each repeat
            calls = cascade.calls(scores)
            called = calls.classes != NO_CALL
            confusions.append(cascade.performance(truth[called], calls.classes[called]).confusion)
        confusion = np.mean(confusions, axis=0).round().astype(int).tolist()
        return CascadeFindings(
            cascade.alpha, file, cascade.classes, confusion, int((~called).sum())
        )

    def _unseen_scores(self, step: Classifier, number: int, units: Units) -> list[Scores]:
        """For each repeat, a step's scores: out of fold for the samples that trained it."""
        conclusion = self.conclusions[number]
        scores = step.scores(conclusion.study.modeller.specimens(units))
        if not (conclusion.study.contrast.crosses and conclusion.panel):
            return [scores]
        own_rows = conclusion.study.samples.calibration.first_rows
        places = pd.Index(own_rows).get_indexer(units.first_rows)
        trained = (places >= 0) & ~np.isnan(scores.values)
        return [
            Scores(np.where(trained, repeat[places], scores.values), scores.reasons)
            for repeat in conclusion.panel.out_of_fold
        ]
