"""The step that repeats a contrast's analysis without each site."""

from npgene.pipeline.job import Files, log_lines
from npgene.pipeline.left_out import left_out_table
from npgene.pipeline.overview import status_lines
from npgene.pipeline.steps.shared import Keys, load_analysis, save_tsv


def leave_out(inputs: Files, outputs: Files, options: Keys, threads: int) -> None:
    table = left_out_table(load_analysis(inputs, options), threads)
    log_lines(status_lines(table, "sites"))
    save_tsv(table, outputs.table)
    table.to_parquet(outputs.left_out)
