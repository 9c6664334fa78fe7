"""Ruling in, and what genes add to covariates, on simulated cohorts at α = 0.1 and δ = 0.05."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

import npgene
from npgene.stats.paired import paired_gain

OPTIONS: dict[str, Any] = {"protected": False, "alpha": 0.1, "threads": 1, "splits": 2}


def ruling_in(seed: int, holdout: str = "auto") -> dict[str, float]:
    """150 + 150 samples, in which six of 30 genes differ by 0.7 SD."""
    rng, effects = np.random.default_rng(seed), 0.7 * (np.arange(30) < 6)
    y = np.arange(300) >= 150
    X = rng.normal(size=(300, 30)) + np.outer(y, effects)
    result = npgene.rank_and_certify(X, y, rule_in=0.1, holdout=holdout, top=1, **OPTIONS)
    new, errors = rng.normal(size=(40_000, 30)), []
    for rule in result.classifiers.values():
        genes = np.array(rule.genes, int)
        protected, other = (rule.score.score((new + shift)[:, genes]) for shift in (0, effects))
        errors.append([np.mean(rule.verdicts(protected) == 1), np.mean(rule.verdicts(other) == 0)])
    return {
        "either threshold of some rule fails": np.max(errors) > 0.1,
        "missed": errors[0][0],
        "wrongly ruled in": errors[0][1],
    }


def coverage(seed: int, n: int = 64, misses: int = 2) -> dict[str, float]:
    """Two fixed scores with a correlation of 0.5, whose classes lie 2 and 1.4 SD apart."""
    rng, other = np.random.default_rng(seed), np.arange(2 * n) >= n
    noise = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 2 * n).T
    ours, theirs = noise + np.outer([2, 1.4], other)
    found = paired_gain(ours[None], theirs[None], other, misses, seed)
    cut = norm.isf((misses + 1) / (n + 1))  # the mean type I error of such a threshold
    truth = norm.sf(cut - 2) - norm.sf(cut - 1.4)
    return {"covers": found.lower <= truth <= found.upper, "width": found.upper - found.lower}


def adding(seed: int, effect: float, holdout: str = "auto") -> dict[str, float]:
    """Age and grade differ between the classes, ten genes mirror them, and gene 0 has an effect."""
    rng, y = np.random.default_rng(seed), np.arange(300) >= 150
    age = rng.normal(size=300) - y
    grade = np.digitize(rng.normal(size=300) - 0.8 * y, [-1, 0.3])
    X = rng.normal(size=(300, 100))
    X[:, 1:11] += 1.5 * np.column_stack([age, grade]).repeat(5, axis=1)
    X[:, 0] += effect * y
    covariates = pd.DataFrame({"age": 60 + 10 * age, "grade": np.array(["I", "II", "III"])[grade]})
    result = npgene.rank_and_certify(X, y, covariates=covariates, holdout=holdout, top=0, **OPTIONS)
    assert result.panel
    return {
        "said to add": result.comparison["gain_lower"][0] > 0,
        "gene 0 is chosen": 0 in result.panel.genes,
    }


def main() -> None:
    logging.disable()

    def show(title: str, runs: list[dict[str, float]]) -> None:
        print(title, pd.DataFrame(runs).astype(float).mean().round(3).to_string(), "", sep="\n")

    for n, misses in ((31, 0), (64, 2), (300, 20)):
        show(f"{misses} misses in {n}", [coverage(seed, n, misses) for seed in range(1000)])
    for holdout, cohorts in (("auto", 2000), ("cross", 1000)):
        show(f"ruling in, {holdout}", [ruling_in(seed, holdout) for seed in range(cohorts)])
        for effect in (0, 2):
            show(
                f"effect {effect}, {holdout}",
                [adding(seed, effect, holdout) for seed in range(200)],
            )


if __name__ == "__main__":
    main()
