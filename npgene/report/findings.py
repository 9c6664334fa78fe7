"""Everything that the plots and the page say about one contrast."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from npgene.cohort.contrast import Assignment, Classes
from npgene.rank.settings import Settings


@dataclass(frozen=True)
class Shown:
    """A top feature."""

    name: str
    kind: str
    curve: tuple[list[float], list[float]]  # some α, and the type II error at each
    values: list[list[float]]  # of the protected and the other class; empty if there are none
    by_value: bool  # those are expression values, not scores
    certified: list[dict[str, Any]]  # `alpha`, the `region` called protected, and the `band`


@dataclass(frozen=True)
class Showcase:
    certified: pd.DataFrame
    features: list[Shown]
    unit: str  # of expression values

    def save(self, path: Path) -> None:
        features = [asdict(feature) for feature in self.features]
        path.write_text(json.dumps([self.certified.to_dict("list"), features, self.unit]))

    @classmethod
    def load(cls, path: Path) -> "Showcase":
        certified, features, unit = json.loads(path.read_text())
        return cls(pd.DataFrame(certified), [Shown(**feature) for feature in features], unit)


@dataclass(frozen=True)
class Ranking:
    kind: str  # "gene" or "set"
    table: pd.DataFrame
    chance: pd.DataFrame

    @property
    def plural(self) -> str:
        return "genes" if self.kind == "gene" else "gene sets"

    @property
    def permutations(self) -> int:
        """The lowest null loss was seen once in all permutations."""
        counts = self.chance.loc[self.chance["count"] > 0, "count"]
        return round(1 / counts.min()) if len(counts) else 0

    @cached_property
    def by_alpha(self) -> dict[float, pd.DataFrame]:
        """The rows with a rank, for each α that has any."""
        return dict(iter(self.table[self.table["rank"].notna()].groupby("alpha", sort=False)))


@dataclass(frozen=True)
class Findings:
    name: str
    settings: Settings
    samples: Assignment
    rankings: list[Ranking]
    showcase: Showcase

    @cached_property
    def classes(self) -> Classes:
        return self.samples.classes

    @property
    def criterion(self) -> str:
        """What is ranked by, lower being better, in the user's class names."""
        return self.axis(self.settings.rank_by)

    def axis(self, column: str) -> str:
        return {
            "type2_error": f"Type II error ({self.classes.other} flagged)",
            "type2_umbrella": f"Umbrella type II error ({self.classes.other} flagged)",
            "classical_error": "Classical error",
            "cost_error": "Cost-weighted error",
            "auc": "1 − AUC",
        }[column]
