"""What to expect at a new site: the whole analysis is repeated without each site in turn."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from npgene.certify.conclusion import Conclusion
from npgene.certify.kept_threshold import with_kept_threshold
from npgene.cohort.contrast import Holdout
from npgene.cohort.prepared import Prepared
from npgene.cohort.roles import HOLDOUT, RANKING, SECOND_SPECIMEN, UNRANKABLE
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.errors import InputError
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.outcome import Outcome
from npgene.rank.options import Options
from npgene.rank.study import Study
from npgene.rule.classifier import Classifier
from npgene.rule.labelling import UNKNOWN, Labelling
from npgene.stats.accuracy import auc_of

_COUNTS = ("n_protected", "missed", "n_other", "flagged", "no_call")
COLUMNS = ("alpha", "site", *_COUNTS[:-1], "auc", "no_call", "feature", "status")
_ROLES = (RANKING, HOLDOUT, SECOND_SPECIMEN, *UNRANKABLE)


def left_out_table(analysis: Analysis, threads: int) -> pd.DataFrame:
    """A row per α and site, with the errors there of the rule that the others recommend."""
    rows: list[list[dict[str, Any]]] = [[] for _ in analysis.studies]
    table = analysis.studies[0].samples.table
    sites = sorted(set(table["site"][table["role"].isin(_ROLES)]) - {""})
    for site in sites if len(sites) > 1 else ():
        try:
            found = _conclusions_without(site, analysis, threads)
        except InputError:  # the whole cohort passed the same checks
            found = {}
        for study, own in zip(analysis.studies, rows, strict=True):
            conclusion = found.get(study.samples.classes.protected)
            rules = {
                each.candidate.alpha: each.calibrated.classifier
                for each in (conclusion.certificates if conclusion else ())
                if each.recommended and each.calibrated
            }
            for alpha in study.settings.alphas:
                errors = {"status": "too few samples remain without it and its subjects"}
                if alpha in rules:
                    errors = _errors_at(site, study, rules[alpha])
                own.append({"alpha": alpha, "site": site, **errors})
    tables = [pd.DataFrame(own, columns=COLUMNS) for own in rows]
    types = dict.fromkeys(_COUNTS, "Int64") | {"alpha": float, "auc": float}
    return analysis.joined(
        [
            each.astype(types).sort_values("alpha", kind="stable", ignore_index=True)
            for each in tables
        ]
    )


def _conclusions_without(site: str, whole: Analysis, threads: int) -> dict[str, Conclusion]:
    """By protected class."""
    analysis = Analysis(whole.cohort, _options_without(site, whole.options), whole.sets).check()
    panels = analysis.choose_panels(threads)
    outcome = Outcome(analysis, analysis.rankings(analysis.measure(threads)), panels)
    return {each.study.samples.classes.protected: each for each in outcome.conclusions}


def _options_without(site: str, options: Options) -> Options:
    """They leave out the work that has no say in the recommended rule."""
    contrast = replace(options.contrast, without_site=site)
    if contrast.holdout and contrast.holdout.column:  # which may be that very site
        contrast = replace(contrast, holdout=Holdout())
    options = replace(
        options, contrast=contrast, settings=replace(options.settings, permutations=0)
    )
    if contrast.crosses and options.certify:
        certify = replace(options.certify, named=())
        return replace(options, genes=None, gene_sets=None, certify=certify)
    sets = options.gene_sets
    return replace(options, gene_sets=replace(sets, random_sets=0) if sets else None)


def _errors_at(site: str, study: Study, rule: Classifier) -> dict[str, Any]:
    """The site is aligned by its true share, and its labels only count the errors."""
    units = study.samples.specimens(*_ROLES)
    names = study.samples.table["site"].to_numpy()[units.first_rows]
    units = units.some(np.flatnonzero(names == site))
    if len(units.other) < FEWEST_TO_ALIGN:
        return {"status": "too few samples to align"}
    matrix, share = Prepared(study.cohort, units), 1 - units.other.mean()
    unlabelled, shares = np.full(len(units.other), UNKNOWN), np.array([share, 1 - share])
    try:
        moved = with_kept_threshold(rule, study.given, matrix, Labelling(), unlabelled, shares)[0]
    except InputError as error:
        return {"status": f"refused: {error}"}
    (step,) = moved.steps
    values = matrix.samples_by_genes(study.cohort.genes.astype(str).get_indexer(step.genes))
    scores, reasons = step.total(step.sites[0].alignment.aligned(values), matrix)
    if not (called := ~np.isnan(scores) & (reasons == "")).any():
        return {"status": "refused: no sample gets a call"}
    other, cleared = units.other[called], rule.clears(scores[called])
    return {
        "n_protected": (~other).sum(),
        "missed": (cleared & ~other).sum(),
        "n_other": other.sum(),
        "flagged": (~cleared & other).sum(),
        "auc": auc_of(scores[called], other),
        "no_call": (~called).sum(),
        "feature": rule.feature,
        "status": "ok",
    }
