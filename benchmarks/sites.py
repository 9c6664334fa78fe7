"""Rules for several sites and for a new one, on simulated cohorts at α = 0.1 and δ = 0.05.

Every gene has its own offset and gain at each site. Ten of 100 genes differ between the classes.
"""

import logging
from typing import Any

import numpy as np
import pandas as pd

import npgene

ALPHA, GENES, SHARES = 0.1, 100, np.array([0.8, 0.5, 0.2])  # the last are the sites' protected


class World:
    """Three sites that train a rule, and a fourth that is new."""

    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._offsets = rng.uniform(4, 12, GENES) + rng.normal(0, 1.5, (4, GENES))
        self._gains = rng.lognormal(0, 0.3, (4, 1)) * rng.lognormal(0, 0.25, (4, GENES))

    def values(self, other: np.ndarray, sites: Any) -> np.ndarray:
        noise = self._rng.normal(size=(len(other), GENES))
        true = noise + 0.8 * np.outer(other, np.arange(GENES) < 10)
        return self._offsets[sites] + self._gains[sites] * true

    def cohort(self, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values, which samples are of the other class, and their sites."""
        sites = self._rng.integers(3, size=n)
        other = self._rng.random(n) >= SHARES[sites]
        return self.values(other, sites), other, sites

    def new_site(self, n: int, share: float) -> tuple[np.ndarray, np.ndarray]:
        other = np.arange(n) >= round(share * n)
        return self.values(other, 3), other


def rules(X: np.ndarray, y: np.ndarray, sites: np.ndarray, holdout: str) -> list[Any]:
    """The recommended one comes first."""
    options: dict[str, Any] = {"protected": False, "alpha": ALPHA, "top": 2, "threads": 1}
    result = npgene.rank_and_certify(X, y, site=sites, holdout=holdout, scale="other", **options)
    return list(result.classifiers.values())


def errors(rule: Any, X: np.ndarray, y: np.ndarray, sites: Any = None) -> tuple[float, float]:
    found = rule.predict(X, y, site=sites, force=True).performance
    return found.type1_error, found.type2_error


def known_sites(seed: int, holdout: str = "auto", n: int = 300) -> dict[str, float]:
    world = World(seed)
    made, new = rules(*world.cohort(n), holdout), world.cohort(10_000)
    type1, type2 = np.transpose([errors(rule, *new) for rule in made])
    return {"some rule breaks α": type1.max() > ALPHA, "type I": type1[0], "type II": type2[0]}


def new_site(seed: int) -> pd.DataFrame:
    """The errors on further samples, after each way of aligning by 100 of the site's, or by ten."""
    world = World(seed)
    rule, further = rules(*world.cohort(300), "cross")[0], world.new_site(2000, 0.5)
    ways: dict[str, tuple[np.ndarray, Any, float | None]] = {
        f"{true:.0%} protected, said to be {said:.0%}": (world.new_site(100, true)[0], None, said)
        for true, said in ((0.1, 0.1), (0.5, 0.5), (0.9, 0.9), (0.5, 0.4), (0.5, 0.6))
    }
    ways["ten controls"] = (*world.new_site(10, 0), None)
    rows = {"the known sites": (*errors(rule, *world.cohort(2000)), False)}
    for way, (X, y, share) in ways.items():
        try:
            moved = npgene.calibrate(rule, X, y, protected_share=share)
            moved.predict(further[0])
        except npgene.InputError:
            rows[way] = np.nan, np.nan, True
        else:
            rows[way] = (*errors(moved, *further), False)
    return pd.DataFrame(rows, ["type I", "type II", "refused"]).T.astype(float)


def main() -> None:
    logging.disable()
    for holdout, cohorts in (("auto", 2000), ("cross", 1000)):
        runs = pd.DataFrame(known_sites(seed, holdout) for seed in range(cohorts))
        print(f"holdout: {holdout}", runs.astype(float).mean().round(3).to_string(), sep="\n")
    print(pd.concat(map(new_site, range(200))).groupby(level=0, sort=False).mean().round(3))


if __name__ == "__main__":
    main()
