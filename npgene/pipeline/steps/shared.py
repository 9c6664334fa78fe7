"""What the steps hand to each other through files."""

from pathlib import Path
from typing import Any

import pandas as pd

from npgene.cohort.gene_sets import GeneSets
from npgene.io.results import write_tsv
from npgene.io.store import open_store
from npgene.pipeline.analysis import Analysis
from npgene.pipeline.job import Files
from npgene.pipeline.translation import options_from

Keys = dict[str, Any]  # of the config, as far as a job depends on them


def load_analysis(inputs: Files, options: Keys) -> Analysis:
    sets = GeneSets(pd.read_parquet(inputs.sets)) if getattr(inputs, "sets", None) else None
    return Analysis(open_store(inputs.cohort), options_from(options), sets)


def save_tsv(table: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file:
        write_tsv(table, file)
