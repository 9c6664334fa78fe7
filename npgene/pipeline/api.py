"""The Python functions, whose arguments take the path that a config's keys take."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from npgene.certify import calibration
from npgene.certify.candidates import candidates_in
from npgene.certify.capacity import MOST_TOP
from npgene.cohort.gene_sets import match_sets
from npgene.cohort.in_memory import labelled_cohort
from npgene.cohort.labels import one_or_more
from npgene.errors import InputError, check_count, listing
from npgene.panel.panel import Panel, Panels
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.certification import Certification
from npgene.pipeline.overview import cautions
from npgene.rank.kinds import Genes, Kind, Sets


def rank_genes(
    X: Any,
    y: Any,
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    batch: Any = None,
    alpha: float | Sequence[float] = 0.05,
    delta: float = 0.05,
    splits: int = 11,
    seed: int = 0,
    scorer: Any = "auto",
    rank_by: str = "expected_type2_error",
    costs: Mapping[str, float] | None = None,
    subject: Any = None,
    layer: str | None = None,
    max_missing: float = 0.2,
    permutations: int | str = 0,
    threads: int | None = None,
) -> pd.DataFrame:
    """Rank genes by their type II error when the type I error is held at `alpha`.

    Parameters
    ----------
    X
        DataFrame, array, sparse matrix or AnnData, samples × genes. NaN and infinities are missing
        values.
    y
        A label per sample, or the name of a column of `X.obs`. Unlabelled samples are left out.
    protected
        The label whose samples it is the grave mistake to miss; or a list of labels, or bounds on a
        number, as ``{"at_least": 3}``.
    other
        The same for the other class; by default every other label.
    where
        The samples to use, as ``{"cell_type": "T"}`` of `X.obs`, or True or False for each.
    scale
        What the values are, as in a config. By default they are used as given.
    batch
        Like `y`. Features are ranked within the batches, so that none wins by following one.
    alpha
        One type I error or several.
    delta
        The chance of breaking α that `type2_umbrella` allows.
    splits, seed
        How many stratified half splits are averaged, and which.
    scorer
        "auto", "cutoff", "kde", the name of a learner, or a scikit-learn classifier.
    rank_by
        "expected_type2_error", "type2_error", "type2_umbrella", "classical_error", "cost_error" or
        "auc".
    costs
        Of misclassifying one sample, as ``{"protected": 10, "other": 1}``.
    subject
        Like `y`. The rows of one subject and class are averaged, and pairs stay together.
    layer
        The AnnData's layer, or "raw".
    max_missing
        A gene missing in more than this share of either class gets no rank.
    permutations
        How many, or "auto", for `q_value`.
    threads
        By default, every processor available. The result does not depend on it.

    Returns
    -------
    DataFrame
        One row per gene and α, best first.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.repeat(["tumour", "normal"], 100)
    >>> X = np.random.default_rng(0).normal(size=(200, 50))
    >>> X[:100, 7] += 3
    >>> rank_genes(X, y, protected="tumour").loc[0, ["feature", "direction"]].tolist()
    [np.int64(7), 'higher']
    """
    return _analysis(locals()).rank(0, threads)[0]


def rank_markers(X: Any, y: Any, **options: Any) -> pd.DataFrame:
    """Rank genes for each label against the rest. The table's column `protected` says for which.

    The options are those of `rank_genes`, without `protected` and `other`.
    """
    if unknown := set(options) - (set(_defaults(rank_genes)) - {"other"}):
        raise TypeError(f"rank_markers() takes no argument {min(unknown)!r}")
    analysis = _analysis(_defaults(rank_genes) | options | {"X": X, "y": y, "each": True})
    return analysis.joined(analysis.rank(0, options.get("threads")))


def rank_gene_sets(
    X: Any,
    y: Any,
    gene_sets: Mapping[str, Iterable[Any]],
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    batch: Any = None,
    scorer: Any = "lda",
    min_size: int = 5,
    max_size: int = 500,
    random_sets: int = 99,
    alpha: float | Sequence[float] = 0.05,
    delta: float = 0.05,
    splits: int = 11,
    seed: int = 0,
    rank_by: str = "expected_type2_error",
    costs: Mapping[str, float] | None = None,
    subject: Any = None,
    layer: str | None = None,
    max_missing: float = 0.2,
    permutations: int | str = 0,
    threads: int | None = None,
) -> pd.DataFrame:
    """Rank gene sets as `rank_genes` ranks genes, and with its parameters.

    Parameters
    ----------
    gene_sets
        Maps each set's name to its genes.
    scorer
        "lda", "mean", the name of a learner, or a scikit-learn classifier.
    min_size, max_size
        A set with fewer or more genes found in X gets no rank.
    random_sets
        How many to draw of each size for `random_set_p`; 0 leaves that empty.
    """
    return _analysis(locals()).rank(-1, threads)[0]


def rank_and_certify(
    X: Any,
    y: Any,
    gene_sets: Mapping[str, Iterable[Any]] | None = None,
    *,
    protected: Any = None,
    priority: Sequence[Any] | None = None,
    each: bool = False,
    names: Mapping[str, str] | None = None,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    batch: Any = None,
    holdout: Any = "auto",
    top: int = 5,
    panel: bool | Mapping[str, Any] = True,
    certify: Iterable[Any] = (),
    alpha: float | Sequence[float] = 0.05,
    delta: float = 0.05,
    splits: int = 11,
    seed: int = 0,
    scorer: Any = "auto",
    set_scorer: Any = "lda",
    min_size: int = 5,
    max_size: int = 500,
    random_sets: int = 99,
    rank_by: str = "expected_type2_error",
    costs: Mapping[str, float] | None = None,
    subject: Any = None,
    layer: str | None = None,
    max_missing: float = 0.2,
    permutations: int | str = 0,
    threads: int | None = None,
) -> Certification:
    """Set a holdout aside, rank and choose a panel on the rest, and certify on the holdout.

    With probability 1 − δ, no certified classifier of one α has a type I error above α, so any of
    them may be picked. One is `recommended`, and has most of δ. The other parameters are those of
    `rank_genes` and `rank_gene_sets`.

    Parameters
    ----------
    priority
        In place of `protected`, labels from gravest to least grave, for a cascade.
    each
        In place of `protected`, protect each label in turn against the rest.
    names
        What to call the classes, as ``{"protected": "aggressive", "other": "luminal"}``.
    holdout
        "auto", a fraction of each class, or True or False per sample (or such a column).
    top
        How many genes, and how many sets, to certify at each α.
    panel
        False for none, or any of `select_panel`'s `size`, `max_size`, `include`, `candidates`.
    certify
        Genes or sets to certify whatever their rank.
    """
    check_count("top", top, 0, MOST_TOP)
    if holdout is None:
        raise InputError("Certifying needs a holdout. To rank without one, use `rank_genes`.")
    panel, certify = _panel_options(panel), one_or_more(certify)
    priority = None if priority is None else one_or_more(priority)
    analysis = _analysis(locals())
    panels = [Panels(study) for study in analysis.studies if panel]
    tables = [analysis.rank(place, threads) for place in range(len(analysis.kinds[0]))]
    certificates = []
    for i, (study, kinds) in enumerate(zip(analysis.studies, analysis.kinds, strict=True)):
        own: dict[Kind, Any] = {kind: each[i] for kind, each in zip(kinds, tables, strict=True)}
        own |= {each: each.rank(threads) for each in panels[i : i + 1]}
        certificates.append(calibration.certify(study, candidates_in(own)))
    ranked = list(map(analysis.joined, tables))
    return Certification(
        ranked[0],
        None if gene_sets is None else ranked[1],
        analysis.samples,
        analysis.joined([*map(calibration.certified_table, certificates)]),
        analysis.classifiers(certificates),
        {each.study.samples.classes.protected: each.for_new_samples() for each in panels},
        None
        if batch is None
        else analysis.joined([*map(calibration.errors_by_batch, certificates)]),
    )


def select_panel(
    X: Any,
    y: Any,
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    batch: Any = None,
    alpha: float | Sequence[float] = 0.05,
    size: int | str = "auto",
    max_size: int = 20,
    include: Iterable[Any] = (),
    candidates: Iterable[Any] | None = None,
    seed: int = 0,
    subject: Any = None,
    layer: str | None = None,
    max_missing: float = 0.2,
    threads: int | None = None,
) -> Panel:
    """Choose a few genes whose weighted sum tells the classes apart, using all the samples.

    A panel has no threshold; `rank_and_certify` chooses one and certifies it. The parameters not
    listed are those of `rank_genes`.

    Parameters
    ----------
    size
        How many genes, or "auto" for the fewest whose error is within noise of the best.
    max_size
        The most that "auto" takes, and the end of the size curve.
    include
        Genes that must be in the panel.
    candidates
        The only genes that may be added, such as those that an assay offers.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.repeat(["tumour", "normal"], 100)
    >>> X = np.random.default_rng(0).normal(size=(200, 50))
    >>> X[:100, [7, 9]] += 2
    >>> sorted(select_panel(X, y, protected="tumour", size=2).genes)
    [7, 9]
    """
    given = _defaults(rank_genes) | locals()
    panels = Panels(_analysis(given | {Panels.section: given}).studies[0])
    panels.rank(threads)
    return panels.for_new_samples()


def _defaults(function: Any) -> dict[str, Any]:
    return function.__kwdefaults__


def _panel_options(panel: Any) -> dict[str, Any]:
    usual = {
        key: _defaults(select_panel)[key] for key in ("size", "max_size", "include", "candidates")
    }
    if not isinstance(panel, bool) and not (
        isinstance(panel, Mapping) and set(panel) <= set(usual)
    ):
        raise InputError(f"panel must be True, False or a dict of {listing(usual)}, not {panel!r}.")
    return {} if panel is False else usual | ({} if panel is True else dict(panel))


def _analysis(given: dict[str, Any]) -> Analysis:
    """From all the arguments of a function above."""
    cohort, named = labelled_cohort(given)
    options, sets = given | named | {Genes.section: given}, None
    if (listed := given.get("gene_sets")) is not None:
        if not isinstance(listed, Mapping) or not listed:
            raise InputError("gene_sets must map names to genes, as `npgene.read_gene_sets` gives.")
        options[Sets.section] = given | {"scorer": given.get("set_scorer", given["scorer"])}
        sets = match_sets({"": listed}, cohort.genes, cohort.aliases)
    analysis = Analysis(cohort, options, sets).check()
    for line in (*map(str, (*cohort.notes, *analysis.notes)), *cautions(analysis.studies[0])):
        logging.getLogger("npgene").warning("npgene: %s", line)
    return analysis
