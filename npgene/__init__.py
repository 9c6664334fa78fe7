"""Rank genes and gene sets by type II error while the type I error is held under α."""

import lazy_loader

__version__ = "0.3.0"

# The names of __init__.pyi load on first use: numba, scikit-learn and anndata take a second each.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
