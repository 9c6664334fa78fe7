"""Reading the inputs that a config or a command names."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from npgene.cohort.cohort import Cohort, Reading
from npgene.cohort.gene_sets import GeneSets, match_sets
from npgene.cohort.joining import join, shared_genes
from npgene.cohort.scales import check_scale
from npgene.errors import about
from npgene.io.expression.layouts import read_cohort
from npgene.io.gene_sets import UNUSED_WEIGHTS, has_weights, read_gene_sets
from npgene.io.store import describe_joined_store


@dataclass(frozen=True)
class Source:
    """The config's keys for one input. `read_cohort` describes them."""

    expression: Path
    scale: str | None = None
    samples: Path | None = None
    layer: str | None = None
    sample_column: str | None = None
    feature_column: str | None = None
    value_column: str | None = None
    annotation: Path | None = None
    orientation: str | None = None

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> Source:
        """From a config, one of its `cohorts`, or a command's flags."""
        return cls(**{each.name: keys[each.name] for each in fields(cls) if each.name in keys})

    def read(
        self,
        store: Path | None,
        threads: int,
        label_columns: Collection[str] = (),
        like: Reading | None = None,
        known_genes: Collection[str] = (),
    ) -> Cohort:
        """The values as the file has them, not yet checked against their scale."""
        return read_cohort(
            self.expression,
            self.samples,
            layer=self.layer,
            sample_column=self.sample_column,
            feature_column=self.feature_column,
            value_column=self.value_column,
            annotation=self.annotation,
            values=self.scale or (like and like.scale) or "other",
            orientation=self.orientation,
            like=like,
            known_genes=known_genes,
            label_columns=label_columns,
            store=store,
            threads=threads,
        )


def read_input(
    config: Mapping[str, Any], store: Path, threads: int, label_columns: Collection[str]
) -> Cohort:
    """A config's cohort, or its several `cohorts` joined, streamed into `store`."""
    if "cohorts" not in config:
        cohort = Source.of(config).read(store, threads, label_columns)
        check_scale(cohort)
        return cohort
    cohorts = {}
    for i, (name, keys) in enumerate(config["cohorts"].items()):
        with about(f"Cohort {name!r}"):
            cohorts[name] = read_input(keys, store / str(i), threads, label_columns)
    shared = shared_genes(cohorts)
    describe_joined_store(store, list(cohorts), shared)
    return join(cohorts, shared)


def read_sets(files: list[Path], cohort: Cohort) -> GeneSets:
    """Each file is a collection, named after it."""
    names = [Path(file.name.removesuffix(".gz")).stem for file in files]
    uses = Counter(names)
    collections = {
        name if uses[name] == 1 else str(file): read_gene_sets(file)
        for name, file in zip(names, files, strict=True)
    }
    sets = match_sets(collections, cohort.genes, cohort.aliases)
    sets.table.attrs["cautions"] = [UNUSED_WEIGHTS.format(f.name) for f in files if has_weights(f)]
    return sets
