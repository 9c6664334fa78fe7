"""How δ is shared among the rules of one α. That needs only the holdout's size."""

from collections.abc import Sequence
from typing import Any

from npgene.errors import InputError, listing
from npgene.rank.settings import HIGHEST_REACH, RECOMMENDED_SHARE
from npgene.rank.study import Study
from npgene.stats.order_statistics import (
    min_sample_size,
    rank_threshold,
    round_up,
    smallest_alpha,
    violation_rate,
)


def share_out(sizes: Sequence[int], alpha: float, delta: float) -> list[float]:
    """Each candidate's δ, or 0 if it cannot be carried, from its protected calibration samples.

    The first is the recommended one. Its threshold is a whole order statistic, so it spends less
    than it may; the others, best first, share what is left.
    """
    n, rivals = sizes[0], sizes[1:]
    spent = 0.0
    for allowed in (RECOMMENDED_SHARE * delta, delta):
        if n >= min_sample_size(alpha, allowed):
            spent = violation_rate(n, rank_threshold(n, alpha, allowed), alpha)
            break
    left = delta - spent
    chosen = carried(rivals, alpha, left) if left > 1e-12 else []
    shares = [left / len(chosen) if i in chosen else 0 for i in range(len(rivals))]
    alone = spent and not chosen
    return [delta if alone else spent, *shares]


def carried(sizes: Sequence[int], alpha: float, delta: float) -> list[int]:
    """Which candidates, best first, can share δ, given each one's protected calibration samples."""
    for count in range(len(sizes), 0, -1):
        needed = min_sample_size(alpha, delta / count)
        able = [i for i, size in enumerate(sizes) if size >= needed]
        if len(able) >= count:
            return able[:count]
    return []


def check_holdout(study: Study) -> None:
    """Refuse samples that cannot set a threshold at any α that is ranked."""
    if not study.contrast.holdout:
        return
    check_reach(study)
    settings, classes = study.settings, study.samples.classes
    n_protected, n_other = study.samples.calibration.sizes
    n_ranking = study.ranking.units.sizes[0]
    alpha = max(alpha for alpha in settings.alphas if settings.resolves(alpha, n_ranking))
    if n_protected < (needed := min_sample_size(alpha, settings.delta)):
        reach = round_up(smallest_alpha(n_protected, settings.delta))
        mend = f"They reach alpha = {reach:g}. Raise alpha, enlarge" if reach < 1 else "Enlarge"
        raise InputError(
            f"The holdout is too small: certifying at alpha = {alpha:g} needs {needed} "
            f"{classes.protected!r} samples in it, and it has {n_protected}. {mend} the holdout, "
            "or leave `holdout` out to rank without certifying."
        )
    rule_in = study.contrast.rule_in
    if rule_in and n_other < (needed := min_sample_size(rule_in, settings.delta)):
        reach = round_up(smallest_alpha(n_other, settings.delta))
        raise InputError(
            f"`rule_in: {rule_in:g}` needs {needed} {classes.other!r} samples to set its "
            f"threshold, and there are {n_other}. They reach `rule_in: {reach:g}`."
        )
    if not n_other:
        raise InputError(
            f"The holdout has no {classes.other!r} sample to measure the type II error on. "
            "Choose one with both classes."
        )


def check_reach(study: Study) -> None:
    """Refuse a class that is too small even for a cross-validated rule."""
    settings, n = study.settings, study.samples.calibration.sizes[0]
    alpha = max(settings.alphas)
    if study.contrast.crosses and n < min_sample_size(alpha, settings.delta):
        least = max(alpha, HIGHEST_REACH)
        raise InputError(
            f"Too few samples for a rule: there are {n} {study.samples.classes.protected!r}, and "
            f"alpha = {alpha:g} needs {min_sample_size(alpha, settings.delta)}. With "
            f"{min_sample_size(least, settings.delta)} there is a rule for alpha = {least:g}. Add "
            "samples, raise alpha, or leave `holdout` out to rank without a rule."
        )


def check_named(study: Study, kinds: Sequence[Any]) -> None:
    """Refuse a name under `certify` that is no feature, or a certification of nothing."""
    if (options := study.options.certify) is None:
        return
    unknown = [name for name in options.named if all(kind.find(name) is None for kind in kinds)]
    if unknown:
        raise InputError(
            f"`certify` names {listing(unknown)}, which is no gene or gene set here. The genes are "
            f"named like {listing(study.cohort.genes[:2])}."
        )
    if study.contrast.crosses and not (study.options.panel or study.options.signatures):
        needed = study.settings.needed_to_certify(max(study.settings.alphas))
        raise InputError(
            "Without a holdout only the panel gets a rule, and `panel` is false. Turn it on, or "
            f"use `holdout: auto` with at least {needed} {study.samples.classes.protected!r} "
            "samples. To test one gene, give `panel: {include: [GENE], size: 1}`."
        )
    features = options.named or options.top or study.options.panel or study.options.signatures
    if study.contrast.holdout and not features:
        raise InputError(
            "With `top: 0` and no panel there is nothing to certify. Name features under `certify`."
        )
