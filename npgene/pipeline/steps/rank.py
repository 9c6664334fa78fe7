"""The steps that rank one shard of one kind of feature, and join the shards."""

from npgene.pipeline.job import Files, log, log_lines
from npgene.pipeline.overview import status_lines
from npgene.pipeline.steps.shared import Keys, load_analysis, save_tsv
from npgene.rank.measured import Measured, load_measured, save_measured


def rank(
    inputs: Files, outputs: Files, options: Keys, shard: str, shards: int, threads: int
) -> None:
    analysis = load_analysis(inputs, options)
    (by_study,) = analysis.measure(threads, int(shard), shards)
    features, permutations = by_study[0].null.shape[:2]
    log.info("%d %s, %d permutations", features, analysis.kinds[0][0].plural, permutations)
    save_measured(by_study, outputs.shard)


def merge(inputs: Files, outputs: Files, options: Keys) -> None:
    analysis = load_analysis(inputs, options)
    by_shard = [load_measured(path) for path in inputs.shards]
    by_study = [Measured.joined(shards) for shards in zip(*by_shard, strict=True)]
    (rankings,) = analysis.rankings([by_study])
    table = analysis.joined([each.table for each in rankings])
    log_lines(status_lines(table, analysis.kinds[0][0].plural))
    save_tsv(table, outputs.table)
    table.to_parquet(outputs.ranked)
    analysis.joined([each.chance for each in rankings]).to_parquet(outputs.chance)
