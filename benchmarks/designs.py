"""Batches, another platform and cascades, on simulated cohorts at α = 0.1 and δ = 0.05."""

from typing import Any

import numpy as np
import pandas as pd

import npgene

OPTIONS: dict[str, Any] = {"alpha": 0.1, "threads": 1}


def sites(seed: int, genes: int = 2000) -> dict[str, float]:
    """Sites of 80 samples, 85%, 50% and 15% protected; 20 genes differ and 300 follow the site."""
    rng, site = np.random.default_rng(seed), np.repeat([0, 1, 2], 80)
    y = np.arange(240) % 80 >= np.repeat([68, 40, 12], 80)
    plain = rng.normal(size=(240, genes)) + np.outer(y, np.arange(genes) < 20)
    X = plain.copy()
    X[:, 20:320] += rng.normal(0, 1.5, (3, 300))[site]
    table = npgene.rank_genes(X, y, protected=False, batch=site, permutations=20, **OPTIONS)

    def real(values: np.ndarray, **more: Any) -> int:
        return (
            npgene.rank_genes(values, y, protected=False, **OPTIONS, **more)["feature"][:20] < 20
        ).sum()

    found = table.loc[table["q_value"] <= 0.1, "feature"]
    return {
        "real in the top 20": (table["feature"][:20] < 20).sum(),
        "without `batch`": real(X),
        "false discoveries": (found >= 20).sum() / max(len(found), 1),
        "real share of the panel": np.mean(
            np.array(npgene.select_panel(X, y, protected=False, batch=site, **OPTIONS).genes) < 20
        ),
        "no batch effect, with `batch`": real(plain, batch=site),
        "no batch effect, without": real(plain),
    }


def platforms(seed: int) -> dict[str, float]:
    """A rule from 120 + 120 samples, calibrated on 64 + 64 with an offset and gain per gene."""
    rng = np.random.default_rng(seed)
    offsets, gains = rng.normal(0, 3, 40), rng.lognormal(0, 0.5, 40)

    def draw(n: int) -> tuple[np.ndarray, np.ndarray]:
        y = np.arange(2 * n) >= n
        return rng.normal(size=(2 * n, 40)) + np.outer(y, np.arange(40) < 6), y

    rule = npgene.rank_and_certify(*draw(120), protected=False, top=0, **OPTIONS).recommended()
    (X, y), (new, truth) = draw(64), draw(20_000)
    moved = npgene.calibrate(rule, offsets + gains * X, y)
    genes = np.array(rule.genes, int)
    aligned = moved.sites[0].alignment.aligned((offsets + gains * new)[:, genes])
    cleared = moved.clears(moved.score.score(aligned))
    stayed = rule.clears(rule.score.score(new[:, genes]))
    return {
        "α is broken": cleared[~truth].mean() > 0.1,
        "type II, moved": 1 - cleared[truth].mean(),
        "type II, same platform": 1 - stayed[truth].mean(),
    }


def subtypes(seed: int, n: int = 130) -> tuple[np.ndarray, np.ndarray]:
    """Three classes of n samples, each 1 SD higher in four of 30 genes."""
    classes = np.repeat([0, 1, 2], n)
    X = np.random.default_rng(seed).normal(size=(3 * n, 30)) + (
        np.arange(30) // 4 == classes[:, None]
    )
    return X, np.array(list("ABC"))[classes]


def cascades(seed: int) -> dict[str, float]:
    result = npgene.rank_and_certify(*subtypes(seed), priority=list("ABC"), top=0, **OPTIONS)
    performance: Any = npgene.predict(result.recommended(), *subtypes(10**6, 5000)).performance
    return {
        "α is broken": (performance.understated > 0.1).any(),
        "understated": performance.understated.mean(),
    }


def main() -> None:
    for part, cohorts in ((sites, 100), (platforms, 1000), (cascades, 1000)):
        means = pd.DataFrame(part(seed) for seed in range(cohorts)).astype(float).mean()
        print(
            f"{part.__name__}, {cohorts} cohorts",
            means.round(3).to_string(),
            "",
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
