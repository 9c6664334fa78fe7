"""A run's inputs in words, for the logs and for `npgene check`."""

from typing import Any

import pandas as pd

from npgene.certify.capacity import share_out
from npgene.cohort.cohort import Cohort, Note
from npgene.cohort.gene_sets import GeneSets
from npgene.cohort.roles import HOLDOUT, RANKING, UNRANKABLE
from npgene.cohort.sites import FEWEST_TO_ALIGN
from npgene.errors import listing
from npgene.rank.measured import STATUS_TEXTS, Status
from npgene.rank.set_plan import SetOptions
from npgene.rank.signatures import signatures_of
from npgene.rank.study import Study
from npgene.stats.forecast import grown, separation_of, type2
from npgene.stats.order_statistics import (
    allowed_misses,
    min_sample_size,
    rank_threshold,
    round_up,
    smallest_alpha,
)

_USUAL_AUC = 0.9


def cohort_lines(cohort: Cohort) -> list[str]:
    genes, samples = cohort.matrix.shape
    names = cohort.genes[cohort.not_genes]
    unranked = Note(
        "controls or columns about the samples, not ranked", len(names), tuple(names[:5])
    )
    notes = [note for note in (*cohort.notes, unranked) if note.count]
    return [f"{genes:,} genes × {samples:,} samples", *map(str, notes)]


def sample_lines(study: Study) -> list[str]:
    samples, classes = study.samples, study.samples.classes.in_sentences(study.contrast.column)
    others = classes.other if samples.classes.other_name else ", ".join(classes.others)
    lines = [f"protected: {classes.protected}; other: {others}"]
    for role, units in ((RANKING, samples.units(RANKING)), (HOLDOUT, samples.specimens(HOLDOUT))):
        if len(units.rows):
            merged = f", merged from {len(units.rows):,} rows" if units.merges else ""
            n, m = units.sizes
            lines.append(f"{role}: {n:,} {classes.protected} and {m:,} {classes.other}{merged}")
    for why, count in samples.left_out.items():
        of_what = " of the ranking" if study.contrast.crosses and why in UNRANKABLE else ""
        lines.append(f"left out{of_what}: {count:,} samples, {why}")
    for row in samples.by_batch().itertuples() if "batch" in samples.table else ():
        lines.append(
            f"batch {row.batch}, {row.role}: {row.protected:,} {classes.protected} and "
            f"{row.other:,} {classes.other}"
        )
    for names in study.sites.names if study.contrast.holdout else ():
        if len(names) > 1:
            lines.append(
                f"sites that cannot be told apart, and share an alignment: {listing(names)}"
            )
    if "CPM" in study.ranking.unit:
        size = "the median of ratios" if study.cohort.ratios else "the library size"
        lines.append(f"counts are normalised by {size}")
    return lines + cautions(study)


def cautions(study: Study) -> list[str]:
    lines = []
    for name, cohort in study.cohort.parts_of(study.samples.units(RANKING, HOLDOUT).rows).items():
        if cohort.reading.zeros_missing:
            where = f" in {name}" if name else ""
            lines.append(f"zeros are taken for missing values{where}, as in label-free intensities")
    for each in signatures_of(study):
        row = each.measured.iloc[0]
        if pd.notna(row["missing_genes"]):
            found = f"{row['n_genes_found']} of its {row['n_genes']} genes found"
            lacking = listing(row["missing_genes"].split(", "))
            lines.append(f"signature {each.feature}: {found}; it lacks {lacking}")
    settings, (n, _) = study.settings, study.samples.calibration.sizes
    reached = [alpha for alpha in settings.alphas if n >= min_sample_size(alpha, settings.delta)]
    if study.contrast.crosses and 0 < len(reached) < len(settings.alphas):
        lowest = min(settings.alphas)
        lines.append(
            f"caution: alpha = {lowest:g} needs {min_sample_size(lowest, settings.delta)} "
            f"{study.samples.classes.protected} samples. With {n}, the strictest rule is for "
            f"alpha = {min(reached):g}."
        )
    if study.contrast.holdout and len(sites := study.sites) > 1:
        pairs = zip(sites.names, sites.sizes, strict=True)
        if small := [name for names, n in pairs if n < FEWEST_TO_ALIGN for name in names]:
            lines.append(
                f"caution: under {FEWEST_TO_ALIGN} training samples cannot align a site, so "
                f"samples from {listing(small)} get no call."
            )
    if study.cells:
        lines.append(
            f"caution: the rows look like cells ({study.cells}). "
            "Without `subject`, errors hold only for these donors."
        )
    if study.contrast.holds_out and (shift := max(study.modeller.holdout_shifts)):
        lines.append(
            "caution: the holdout is shifted from the ranking samples, a typical gene by "
            f"{shift:.1f} SD. The rules hold for, and will call, only samples like "
            "the holdout's."
        )
    return lines


def reach_lines(study: Study, candidates: int) -> list[str]:
    """The α that ranking and certification can reach, and what that means for those asked for."""
    samples, settings = study.samples, study.settings
    n_ranking, n_holdout = (samples.units(role).sizes[0] for role in (RANKING, HOLDOUT))
    lines = [f"ranking can reach alpha = {settings.smallest_alpha(n_ranking):g}"]
    if study.contrast.crosses:
        return lines + _cross_lines(study)
    if n_holdout:
        reach = round_up(smallest_alpha(n_holdout, settings.delta))
        lines.append(f"certification can reach alpha = {reach:g}")
    for alpha in settings.alphas:
        shares = share_out([n_holdout] * max(candidates, 1), alpha, settings.delta)
        outcome = "ranked"
        if n_holdout:
            outcome += f"; at most {sum(share > 0 for share in shares)} of {candidates} certified"
        if shares[0]:
            misses = n_holdout - rank_threshold(n_holdout, alpha, shares[0])
            outcome += f"; the recommended rule allows {misses} misses in {n_holdout}"
        if not settings.resolves(alpha, n_ranking):
            outcome = "too few samples to rank"
        lines.append(f"alpha = {alpha:g}: {outcome}")
    return lines + _gain_of_cross(study)


def _cross_lines(study: Study) -> list[str]:
    settings, n = study.settings, study.samples.calibration.sizes[0]
    lines = [f"cross-validation can reach alpha = {round_up(smallest_alpha(n, settings.delta)):g}"]
    for alpha in settings.alphas:
        outcome = "too few samples for a rule"
        if n >= min_sample_size(alpha, settings.delta):
            misses = allowed_misses(n, alpha, settings.delta)
            outcome = f"the cross-validated rule allows {misses:.1f} misses in {n}"
        lines.append(f"alpha = {alpha:g}: {outcome}")
    return lines


def _gain_of_cross(study: Study) -> list[str]:
    """For the lowest α that it would reach, in a cohort whose panel has a usual AUC."""
    settings, samples = study.settings, study.samples
    n = samples.units(RANKING, HOLDOUT, *UNRANKABLE).sizes[0]
    n_ranking, n_holdout = samples.units(RANKING).sizes[0], samples.calibration.sizes[0]
    alphas = settings.within_reach(n).alphas
    reached = [alpha for alpha in alphas if n >= min_sample_size(alpha, settings.delta)]
    if not reached:
        return []
    alpha, name = min(reached), samples.classes.in_sentences(study.contrast.column).protected
    misses = allowed_misses(n, alpha, settings.delta)
    line = (
        f"`holdout: cross` would allow {misses:.1f} misses in all {n} {name} at alpha = {alpha:g}"
    )
    if not (share := share_out([n_holdout], alpha, settings.delta)[0]):
        return [f"{line}: a rule where there is none now, without guarantee"]
    now = n_holdout - rank_threshold(n_holdout, alpha, share)
    separation = separation_of(_USUAL_AUC)
    before = 1 - type2(separation, n_holdout, now).expected_type2_error
    after = 1 - type2(grown(separation, n / n_ranking), n, misses).expected_type2_error
    return [
        f"{line}: at an AUC of {_USUAL_AUC}, a {samples.classes.measures[1]} of {after:.0%} in "
        f"place of {before:.0%}, without guarantee"
    ]


def coverage_lines(sets: GeneSets, options: SetOptions | None = None) -> list[str]:
    lines = []
    for collection, table in sets.table.groupby("collection", sort=False):
        found, listed = table["n_genes_found"].sum(), table["n_genes"].sum()
        lines.append(
            f"{collection}: {len(table):,} sets; {found:,} of their {listed:,} members found "
            f"({found / listed:.0%})"
        )
    if options is not None:
        statuses = options.statuses(sets)
        counts = pd.Series(STATUS_TEXTS[statuses[statuses != Status.OK]]).value_counts()
        lines += [f"not ranked: {count:,} sets, {why}" for why, count in counts.items()]
    return lines


def status_lines(table: pd.DataFrame, features: str) -> list[str]:
    counts: Any = table.groupby("alpha", sort=False)["status"].value_counts()
    return [
        f"alpha = {a:g}: {count:,} {features}, {status}" for (a, status), count in counts.items()
    ]
