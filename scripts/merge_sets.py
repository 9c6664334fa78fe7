from typing import TYPE_CHECKING

from npgene.pipeline.job import run_step
from npgene.pipeline.merging import merge_sets

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

run_step(merge_sets, snakemake)
