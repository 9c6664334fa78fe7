"""How often a cross-validated rule breaks α, in simulated cohorts of six kinds and three sizes.

Each cohort gets its rule from `rank_and_certify(holdout="cross")`, with `size: auto`. The rule then
calls 4,000 new protected samples. `python -m benchmarks.cross 29` runs one size.
"""

import logging
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import npgene

ALPHA, GENES, COHORTS, NEW = 0.1, 100, 1000, 4000
SIZES = 29, 60, 200  # in each class. With fewer than 29 protected samples there is no rule.

# From a generator and each sample's class (True is the other one) to samples × genes.
type Kind = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def noise(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    return rng.normal(size=(len(other), GENES))


def one_strong_gene(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    X = noise(rng, other)
    X[:, 0] += 2.5 * other
    return X


def many_weak_genes(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    """Forty, in five correlated modules."""
    X = noise(rng, other)
    X[:, :40] += 0.4 * other[:, None] + 0.4 * np.tile(rng.normal(size=(len(other), 5)), 8)
    return X


def unequal_subtypes(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    """The protected class has three, of 70%, 22% and 8%, with five markers each."""
    subtype = rng.choice(3, len(other), p=[0.7, 0.22, 0.08])
    X = noise(rng, other)
    X[:, :15] += 1.5 * (~other[:, None] & (np.arange(15) // 5 == subtype[:, None]))
    return X


def sparse_counts(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    """Negative binomial, with two thirds of zeros and ten markers."""
    means = np.tile(np.geomspace(0.05, 3, GENES), (len(other), 1))
    means[:, 5::10] *= np.where(other, 1, 3)[:, None]
    depth = rng.lognormal(0, 0.3, (len(other), 1))
    return rng.poisson(rng.gamma(1, means * depth))


def pairs(rng: np.random.Generator, other: np.ndarray) -> np.ndarray:
    """Rows 2i and 2i + 1 are one patient's, if they are of two classes."""
    patient = np.cumsum(~other) - 1
    X = 0.7 * noise(rng, other) + 0.7 * noise(rng, other)[patient]
    X[:, :10] += 0.7 * other[:, None]
    return X


KINDS: list[Kind] = [
    noise,
    one_strong_gene,
    many_weak_genes,
    unequal_subtypes,
    sparse_counts,
    pairs,
]


def one_cohort(kind: Kind, n: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng([seed, n, KINDS.index(kind)])
    other = np.arange(2 * n) % 2 == 1
    options: dict[str, Any] = {"alpha": ALPHA, "permutations": 0, "seed": seed, "threads": 1}
    options["subject"] = np.arange(2 * n) // 2 if kind is pairs else "none"
    rule = npgene.rank_and_certify(
        kind(rng, other), other, protected=False, holdout="cross", **options
    ).recommended()
    calls = rule.predict(kind(rng, np.zeros(NEW, bool)), force=True).calls["call"]
    missed = float(np.mean(calls == "True"))
    return {"breaks α": missed > ALPHA, "type I error": missed, "one gene": len(rule.genes) == 1}


def main() -> None:
    logging.disable()
    for n in list(map(int, sys.argv[1:])) or SIZES:
        for kind in KINDS:
            found = pd.DataFrame(one_cohort(kind, n, seed) for seed in range(COHORTS))
            print(n, kind.__name__, found.astype(float).mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main()
