"""Each rival beside the recommended rule, on the same samples and at the same number of misses."""

from typing import Any

import numpy as np
import pandas as pd

from npgene.arrays import Floats
from npgene.certify.calibration import Certificate
from npgene.certify.threshold import HeldOut
from npgene.panel.panel import Panels
from npgene.rank.study import Study
from npgene.stats.accuracy import auc_of
from npgene.stats.paired import paired_gain

COVARIATES = "covariates"


def comparison_table(
    study: Study, certificates: list[Certificate], panel: Panels | None
) -> pd.DataFrame:
    """A row per α and rival. Where the other class is the positive one, it compares sensitivity."""
    rows: list[tuple[Any, ...]] = []
    for best in certificates:
        if not (best.recommended and best.calibrated and best.held):
            continue
        alpha, other, ours = best.candidate.alpha, best.held.units.other, _all_scores(best.held)
        rivals = [
            (each.candidate.feature.name, each.candidate.feature.kind.name, _all_scores(each.held))
            for each in certificates
            if each.candidate.alpha == alpha and each.held and each is not best
        ]
        if panel and panel.covariates:
            names = ", ".join(each.name for each in panel.covariates.columns)
            rivals.insert(0, (names, COVARIATES, panel.covariates_alone))
        for name, kind, theirs in rivals:
            both = ~np.isnan(ours[0]) & ~np.isnan(theirs[0])
            n = int((both & ~other).sum())
            missed = best.calibrated.classifier.clears(ours[:, both & ~other]).sum(axis=1).mean()
            if missed < n - 0.5 and (both & other).any():
                misses, own = round(missed), theirs[:, both]
                found = paired_gain(ours[:, both], own, other[both], misses, study.settings.seed)
                auc = auc_of(own, other[both])
                rows.append((alpha, name, kind, found.rival, auc, *found[1:], misses, n))
    measure = study.samples.classes.measures[1]
    gains = "gain", "gain_lower", "gain_upper"
    columns = ["alpha", "feature", "kind", measure, "auc", *gains, "missed", "n_protected"]
    return pd.DataFrame(rows, columns=columns)


def _all_scores(held: HeldOut) -> Floats:
    """Repeats × all the calibration samples, with NaN for those without a call."""
    scores = np.full((len(held.scores), len(held.called)), np.nan)
    scores[:, held.called] = held.scores
    return scores
