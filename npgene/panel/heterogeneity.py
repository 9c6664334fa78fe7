"""Favouring genes that tell the classes apart alike at every site. `Z` is samples × genes."""

import numpy as np

from npgene.arrays import Bools, Floats, Ints

# How much Cochran's Q adds to a gene's ridge penalty. It was tuned on seven tasks in 38 public
# studies, where 10 to 30 did about as well.
_PENALTY = 20


def within(Z: np.ndarray, sites: Ints) -> Floats:
    """Less each site's mean, so that no gene gains by telling a site's share of the classes."""
    members = sites == np.arange(sites.max() + 1)[:, None]
    return Z - (members @ Z.astype(np.float64) / members.sum(axis=1, keepdims=True))[sites]


def heterogeneity(Z: Floats, other: Bools, sites: Ints) -> Floats:
    """A penalty per gene, for how much the difference of its classes varies between sites."""
    members = sites == np.arange(sites.max() + 1)[:, None]
    labels = members * within(other[:, None], sites).T
    weights = np.square(labels).sum(axis=1)  # 0 for a site of one class
    differences = labels @ Z / weights.clip(1e-9)[:, None]
    common = weights @ differences / weights.sum().clip(1e-9)
    return _PENALTY * weights @ np.square(differences - common)
