"""Whether a rule calls its own cohort's further samples, and declines them once they are changed.

The rules are from 120 + 120 samples of the tasks in `benchmarks.cohorts`. Each change is tried on
all remaining samples as one cohort, and on ten of them one at a time.
"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import npgene
from benchmarks.cohorts import ALPHA, studies


def changes(new: np.ndarray, gene: int) -> Iterator[tuple[str, np.ndarray]]:
    sds = new.std(axis=0)
    yield "unchanged", new
    yield "every gene 1 SD lower", new - sds
    yield "every gene 2 SD lower", new - 2 * sds
    yield (
        "each gene 1 SD up or down",
        new + sds * np.random.default_rng(0).choice([-1, 1], len(sds)),
    )
    for value in (0, 999):
        yield (
            f"one of the rule's genes is {value}",
            np.where(np.arange(len(sds)) == gene, value, new),
        )


def called(rule: Any, values: np.ndarray) -> float:
    try:
        return rule.predict(values).calls["call"].notna().mean()
    except npgene.InputError:
        return 0


def main() -> None:
    logging.disable()
    rows = []
    for X, y, new, _ in studies(120):
        rule = npgene.rank_and_certify(X, y, protected=False, alpha=ALPHA).recommended()
        for change, values in changes(new, int(rule.genes[0])):
            alone = np.mean([called(rule, values[[i]]) for i in range(10)])
            rows.append({"change": change, "in a cohort": called(rule, values), "alone": alone})
    print("Share of samples that get a call")
    print(pd.DataFrame(rows).groupby("change", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
