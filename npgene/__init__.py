"""Rank genes and gene sets by type II error while the type I error is held under α."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use: numba, scikit-learn and anndata take about a second each to import.
_HOMES = {
    "InputError": "errors",
    "min_sample_size": "classify.order_statistics",
    "rank_threshold": "classify.order_statistics",
    "smallest_alpha": "classify.order_statistics",
    "violation_rate": "classify.order_statistics",
    "NPClassifier": "classify.umbrella",
    "LEARNERS": "classify.learners",
    "Band": "classify.band",
    "band_from_scores": "classify.band",
    "compare_bands": "classify.band",
    "np_roc": "classify.roc",
    "cross_validated_roc": "classify.roc",
    "TypeIITargetClassifier": "classify.target",
    "alpha_from_scores": "classify.target",
    "CostSensitiveClassifier": "classify.costs",
    "WeightedKNN": "classify.models.neighbours",
    "weighted_error": "classify.costs",
    "weighted_error_scorer": "classify.costs",
    "error_summary": "classify.costs",
    "plot_band": "report.roc",
    "plot_comparison": "report.roc",
    "plot_alpha_choice": "report.roc",
    "plot_roc": "report.roc",
    "rank_genes": "rank.api",
    "rank_gene_sets": "rank.api",
    "rank_and_certify": "certify.api",
    "Classifier": "certify.classifier",
    "predict": "certify.api",
    "read_expression": "io.api",
    "read_gene_sets": "io.gene_sets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'npgene' has no attribute {name!r}")
    return getattr(import_module(f"npgene.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
