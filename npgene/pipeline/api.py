"""The Python functions, whose arguments take the path that a config's keys take."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from npgene.cohort.arguments import SampleColumns
from npgene.cohort.cohort import Cohort
from npgene.cohort.gene_sets import match_sets
from npgene.cohort.in_memory import cohort_from
from npgene.cohort.labels import one_or_more
from npgene.errors import InputError
from npgene.panel.panel import Panel
from npgene.parallel import thread_count
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.certification import Certification
from npgene.pipeline.outcome import Outcome
from npgene.pipeline.overview import cautions
from npgene.rank.options import CertifyOptions, GeneOptions, Options, PanelOptions
from npgene.rank.set_plan import SetOptions
from npgene.rank.settings import Settings
from npgene.rank.signatures import checked_weights

_LARGEST_RANKED_SET = 500  # by default


def rank_genes(
    X: Any,
    y: Any,
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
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
    normalise
        For counts: "ratios" (their median; the default for bulk samples) or "library" (CPM).
    batch
        Like `y`. Features are ranked within the batches, so that none wins by following one.
    site
        Like `batch`, for one that lasts: a laboratory, a platform or a study. Rules are fitted to
        aligned values, and align new samples by their site.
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
    columns = SampleColumns(y, where, subject, batch, site)
    settings = Settings.of(alpha, delta, splits, seed, rank_by, costs, max_missing, permutations)
    options = Options(
        columns.contrast(protected, other), settings, genes=GeneOptions(scorer), normalise=normalise
    )
    cohort = cohort_from(X, layer, scale, columns.values)
    return _analysis(cohort, options).table(thread_count(threads))


def rank_markers(
    X: Any,
    y: Any,
    *,
    where: Any = None,
    scale: str | None = None,
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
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
    """Rank genes for each label against the rest. The table's column `protected` says for which.

    The parameters are those of `rank_genes`.
    """
    columns = SampleColumns(y, where, subject, batch, site)
    settings = Settings.of(alpha, delta, splits, seed, rank_by, costs, max_missing, permutations)
    options = Options(
        columns.contrast(each=True), settings, genes=GeneOptions(scorer), normalise=normalise
    )
    cohort = cohort_from(X, layer, scale, columns.values)
    return _analysis(cohort, options).table(thread_count(threads))


def rank_gene_sets(
    X: Any,
    y: Any,
    gene_sets: Mapping[str, Iterable[Any]],
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
    scorer: Any = "lda",
    min_size: int = 5,
    max_size: int = _LARGEST_RANKED_SET,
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
    columns = SampleColumns(y, where, subject, batch, site)
    settings = Settings.of(alpha, delta, splits, seed, rank_by, costs, max_missing, permutations)
    sets = SetOptions(scorer, min_size, max_size, random_sets)
    options = Options(
        columns.contrast(protected, other), settings, gene_sets=sets, normalise=normalise
    )
    cohort = cohort_from(X, layer, scale, columns.values)
    return _analysis(cohort, options, gene_sets).table(thread_count(threads))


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
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
    covariates: Any = (),
    signatures: Mapping[str, Any] | None = None,
    positive: str = "protected",
    prevalence: float | None = None,
    rule_in: float | None = None,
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
    max_size: int = _LARGEST_RANKED_SET,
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
    covariates
        A DataFrame, or names of columns of `X.obs`. They are always in the panel, whose genes are
        chosen for what they add.
    signatures
        Maps names to Series of published weights by gene, which are used as they are.
    positive
        "other", if the protected class is the healthy one. Sensitivity is of the positive class.
    prevalence
        Of the positive class where the rule will be used, for predictive values.
    rule_in
        The most of the other class that may be called protected. It adds a second threshold, and
        samples between the two are "indeterminate".
    holdout
        "auto", a fraction of each class, or True or False per sample (or such a column). With
        "cross" every sample trains the panel and sets its threshold out of fold: that rule is
        better, and is cross-validated, not guaranteed. "auto" turns to it where samples are few.
    top
        How many genes, and how many sets, to certify at each α.
    panel
        False for none, or any of `select_panel`'s `size`, `max_size`, `include`, `exclude`
        and `candidates`.
    certify
        Genes or sets to certify whatever their rank.
    set_scorer, min_size, max_size, random_sets
        For `gene_sets`. The panel's size is under `panel`, as ``{"max_size": 3}``.
    """
    if holdout is None:
        raise InputError("Certifying needs a holdout. To rank without one, use `rank_genes`.")
    if gene_sets is None and max_size != _LARGEST_RANKED_SET:
        raise InputError(
            "`max_size` limits gene sets, and there are none. To limit the panel, give "
            f"`panel={{'max_size': {max_size!r}}}`."
        )
    columns = SampleColumns(y, where, subject, batch, site, holdout)
    sets = SetOptions(set_scorer, min_size, max_size, random_sets)
    options = Options(
        columns.contrast(protected, other, each, priority, names, positive, prevalence, rule_in),
        Settings.of(alpha, delta, splits, seed, rank_by, costs, max_missing, permutations),
        genes=GeneOptions(scorer),
        gene_sets=None if gene_sets is None else sets,
        panel=_panel_options(panel),
        certify=CertifyOptions(top, one_or_more(certify)),
        normalise=normalise,
        covariates=columns.covariates(covariates),
        signatures=_signatures({} if signatures is None else signatures),
    )
    if options.covariates and not options.panel:
        raise InputError("`covariates` are part of the panel, and `panel` is False.")
    threads = thread_count(threads)
    analysis = _analysis(cohort_from(X, layer, scale, columns.values), options, gene_sets)
    panels = analysis.choose_panels(threads)
    rankings = analysis.rankings(analysis.measure(threads))
    return Certification.of(Outcome(analysis, rankings, panels), threads)


def select_panel(
    X: Any,
    y: Any,
    *,
    protected: Any,
    other: Any = None,
    where: Any = None,
    scale: str | None = None,
    normalise: str | None = None,
    batch: Any = None,
    site: Any = None,
    alpha: float | Sequence[float] = 0.05,
    size: int | str = "auto",
    max_size: int = 20,
    include: Iterable[Any] = (),
    exclude: Iterable[Any] = (),
    covariates: Any = (),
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
        How many genes, or "auto" for as many as help in cross-validation. Where the curve is
        flat it takes more, and where no size beats chance it takes one.
    max_size
        The most that "auto" takes, and the end of the size curve.
    include, exclude
        Genes that must be in the panel, and genes that must not.
    covariates
        As in `rank_and_certify`.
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
    columns = SampleColumns(y, where, subject, batch, site)
    options = Options(
        columns.contrast(protected, other),
        Settings.of(alpha, seed=seed, max_missing=max_missing),
        panel=PanelOptions.of(size, max_size, include, candidates, exclude),
        covariates=columns.covariates(covariates),
        normalise=normalise,
    )
    analysis = _analysis(cohort_from(X, layer, scale, columns.values), options)
    return analysis.choose_panels(thread_count(threads))[0].for_new_samples()


def _panel_options(panel: Any) -> PanelOptions | None:
    if isinstance(panel, bool | np.bool_):
        return PanelOptions.of() if panel else None
    return PanelOptions.from_mapping(panel)


def _signatures(given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise InputError("`signatures` must map names to Series of weights by gene.")
    return {str(name): checked_weights(name, weights) for name, weights in given.items()}


def _analysis(cohort: Cohort, options: Options, gene_sets: Any = None) -> Analysis:
    """Checked, and with what it leaves out logged."""
    sets = None
    if options.gene_sets:
        if not isinstance(gene_sets, Mapping) or not gene_sets:
            raise InputError("gene_sets must map names to genes, as `npgene.read_gene_sets` gives.")
        sets = match_sets({"": gene_sets}, cohort.genes, cohort.aliases)
    analysis = Analysis(cohort, options, sets).check()
    for line in (*cohort.notes, *analysis.remarks, *cautions(analysis.studies[0])):
        logging.getLogger("npgene").warning("npgene: %s", line)
    return analysis
