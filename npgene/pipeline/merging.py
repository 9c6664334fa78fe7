"""The steps that join the shards into ranked tables."""

from pathlib import Path

import pandas as pd

from npgene.io.results import write_tsv
from npgene.io.store import open_store
from npgene.pipeline.contrast import Options, load_samples, load_sets, settings_of
from npgene.pipeline.job import Files, log_lines
from npgene.pipeline.overview import status_lines
from npgene.rank.measured import Measured
from npgene.rank.table import chance_table, gene_table, set_table


def merge_genes(inputs: Files, outputs: Files, settings: Options) -> None:
    measured, genes = _joined(inputs.shards), open_store(inputs.cohort).genes
    _publish(gene_table(measured, genes, settings_of(settings)), outputs, "genes")
    chance_table(measured, len(genes), settings_of(settings)).to_parquet(outputs.chance)
    with outputs.samples.open("wb") as file:
        write_tsv(load_samples(inputs.samples).public, file)


def merge_sets(inputs: Files, outputs: Files, settings: Options) -> None:
    measured, sets = _joined(inputs.shards), load_sets(inputs.sets)
    _publish(set_table(measured, sets, settings_of(settings)), outputs, "sets")
    chance_table(measured, len(sets.table), settings_of(settings)).to_parquet(outputs.chance)


def _joined(shards: list[Path]) -> Measured:
    return Measured.joined([Measured.load(shard) for shard in shards])


def _publish(table: pd.DataFrame, outputs: Files, features: str) -> None:
    log_lines(status_lines(table, features))
    with outputs.table.open("wb") as file:
        write_tsv(table, file)
    table.to_parquet(outputs.ranked)
