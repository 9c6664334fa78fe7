"""Everything that the plots and the page say about one contrast, and its one file."""

import json
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from npgene.cohort.cohort import Reading
from npgene.cohort.contrast import Classes, Contrast, Holdout
from npgene.cohort.follow_up import FollowUp
from npgene.errors import InputError
from npgene.rank.options import CertifyOptions, GeneOptions, Options, PanelOptions
from npgene.rank.set_plan import SetOptions
from npgene.rank.settings import Settings

FORMAT = 3


@dataclass(frozen=True)
class Shown:
    """A feature that was a candidate for certification."""

    name: str
    plural: str  # of its kind
    curve: tuple[list[float], list[float]]  # some α, and the type II error at each
    values: list[list[float]]  # of the protected and the other class; empty if there are none
    by_value: bool  # those are expression values, not scores
    certified: list[dict[str, Any]]  # `alpha`, the `region` called protected, and the `band`


@dataclass(frozen=True)
class Ranking:
    kind: str
    section: str  # of the config, and the name of the table's file
    plural: str
    scorer: str
    table: pd.DataFrame  # the rows that a page can hold
    ranked: int  # features, at the α that has most
    total: int  # rows in the file
    chance: pd.DataFrame
    details: dict[str, Any]  # what a click on a row shows

    @property
    def permutations(self) -> int:
        """The lowest null loss was seen once in all permutations."""
        counts = self.chance.loc[self.chance["curve"] == "permuted", "count"]
        return round(1 / counts.min()) if len(counts) else 0

    @cached_property
    def by_alpha(self) -> dict[float, pd.DataFrame]:
        """The rows with a rank, for each α that has any."""
        return dict(iter(self.table[self.table["rank"].notna()].groupby("alpha", sort=False)))


@dataclass(frozen=True)
class PanelFindings:
    members: pd.DataFrame  # its genes, at the first site
    by_site: pd.DataFrame
    curve: pd.DataFrame
    heat: list[list[list[float]]]  # per class, members × samples, each within 0 to 1 of its bounds
    of_holdout: bool  # those are its samples


@dataclass(frozen=True)
class Part:
    """One protected class against its other class."""

    number: int | None  # if it is one of several
    settings: Settings
    classes: Classes
    unit: str  # of prepared values
    crosses: bool  # its rule is cross-validated
    ratios: bool  # counts were normalised by the median of ratios
    sizes: dict[str, tuple[int, int]]  # of the two classes, in each role
    rankings: list[Ranking]
    panel: PanelFindings | None
    certified: pd.DataFrame  # with each rule's `genes`, holdout sizes `n` and `m`, and `uncalled`
    features: list[Shown]
    batches: pd.DataFrame | None  # the classes' sizes in each
    by_batch: pd.DataFrame | None  # the holdout's errors in each
    sites: list[str]  # that the rules are for; values are shown on the first one's scale
    aligned: bool  # values were, since sites differ
    moved: bool  # some site was aligned by the holdout's other class
    left_out: pd.DataFrame | None
    signatures: pd.DataFrame
    comparison: pd.DataFrame
    survival: pd.DataFrame  # empty unless the outcome is in time
    follow_up: FollowUp | None
    censored: int  # samples, before the horizon

    @property
    def prefix(self) -> str:
        """Of the names of its plots."""
        return "" if self.number is None else f"class{self.number + 1}_"

    @property
    def criterion(self) -> str:
        """What is ranked by, lower being better, in the user's class names."""
        return self.axis(self.settings.rank_by)

    def axis(self, column: str) -> str:
        return {
            "expected_type2_error": f"Expected type II error ({self.classes.other} flagged)",
            "type2_error": f"Type II error ({self.classes.other} flagged)",
            "type2_umbrella": f"Umbrella type II error ({self.classes.other} flagged)",
            "classical_error": "Classical error",
            "cost_error": "Cost-weighted error",
            "auc": "1 − AUC",
        }[column]

    def recommended(self, alpha: float) -> dict[str, Any] | None:
        rows = self.certified[(self.certified["alpha"] == alpha) & self.certified["recommended"]]
        return next(iter(rows.dropna(subset="rule").to_dict("records")), None)


@dataclass(frozen=True)
class CascadeFindings:
    alpha: float
    file: str
    classes: list[str]
    confusion: list[list[int]]  # on the holdout: true classes × calls
    uncalled: int


@dataclass(frozen=True)
class Findings:
    """Stored as a zip of its `format`, findings.json and a Parquet file per table."""

    name: str  # of the contrast
    options: Options
    readings: dict[str, Reading]  # of each of several cohorts, or of the one named ""
    lines: dict[str, list[str]]  # what was read and left out
    parts: list[Part]
    cascades: list[CascadeFindings]
    collections: list[str]

    def save(self, path: Path) -> None:
        with ZipFile(path, "w") as archive:

            def stored(part: Any) -> Any:
                if is_dataclass(part):
                    values = {each.name: getattr(part, each.name) for each in fields(part)}
                    return {"class": type(part).__name__, "fields": values}
                name = f"{len(archive.filelist)}.parquet"
                archive.writestr(name, part.to_parquet())
                return {"class": "DataFrame", "fields": {"name": name}}

            archive.writestr("findings.json", json.dumps(self, default=stored))
            archive.writestr("format", str(FORMAT))

    @classmethod
    def load(cls, path: Path) -> Findings:
        with ZipFile(path) as archive:
            if archive.read("format") != str(FORMAT).encode():
                raise InputError(f"{path} is from another npgene version. Delete it and run again.")
            makers: dict[str, Any] = {each.__name__: each for each in _STORED}
            makers["DataFrame"] = lambda name: pd.read_parquet(BytesIO(archive.read(name)))

            def made(part: dict[str, Any]) -> Any:
                ours = list(part) == ["class", "fields"] and isinstance(part["fields"], dict)
                return makers[part["class"]](**part["fields"]) if ours else part

            return json.loads(archive.read("findings.json"), object_hook=made)


_STORED = (
    *(Findings, CascadeFindings, Part, PanelFindings, Ranking, Shown, Classes, Reading, FollowUp),
    *(Options, Contrast, Holdout, Settings, GeneOptions, SetOptions, PanelOptions, CertifyOptions),
)


def names_of(rows: pd.DataFrame) -> list[str]:
    """What to call the features of some rows of a table."""
    names = rows["gene" if "gene" in rows else "feature"]
    return [
        str(symbol if isinstance(symbol, str) and symbol else name)
        for symbol, name in zip(rows.get("symbol", names), names, strict=True)
    ]
