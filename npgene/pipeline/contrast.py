"""One contrast's part of the config, as the objects that rank and certify it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from npgene.certify.capacity import check_holdout
from npgene.cohort.cohort import Cohort
from npgene.cohort.contrast import Assignment, Contrast, assign
from npgene.cohort.gene_sets import GeneSets
from npgene.cohort.normalise import Prepared
from npgene.errors import InputError
from npgene.rank.settings import Settings, ranking_matrix

# The config's ranking keys with `name`, `contrast` and `max_missing`, as a rule's params have them.
Options = dict[str, Any]


def options_of(config: dict[str, Any], name: str) -> Options:
    own = {"name": name, "contrast": config["contrasts"][name]}
    return config | own | {"max_missing": config["genes"]["max_missing"]}


def settings_of(options: Options) -> Settings:
    keys = "alpha", "delta", "splits", "seed", "rank_by", "max_missing", "permutations"
    return Settings.checked(costs=options["contrast"].get("costs"), **{k: options[k] for k in keys})


def contrast_of(options: Options) -> Contrast:
    own = {key: value for key, value in options["contrast"].items() if key != "costs"}
    return Contrast(**own, subject=options.get("subject"), holdout=options.get("holdout"))


def assigned(cohort: Cohort, options: Options) -> Assignment:
    return assign(cohort, contrast_of(options), options["scale"], options["seed"])


def checked_matrix(cohort: Cohort, samples: Assignment, options: Options) -> Prepared:
    """The ranking samples' values, if they and the holdout are large enough."""
    settings = settings_of(options)
    matrix = ranking_matrix(cohort, samples, options["scale"], settings)
    if options.get("holdout"):
        check_holdout(samples, matrix.units.sizes[0], settings)
    return matrix


@contextmanager
def about(name: str) -> Iterator[None]:
    """Say which contrast an error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Contrast {name!r}: {error}") from None


def load_samples(path: Path) -> Assignment:
    return Assignment(pd.read_parquet(path))


def load_sets(path: Path) -> GeneSets:
    return GeneSets(pd.read_parquet(path))
