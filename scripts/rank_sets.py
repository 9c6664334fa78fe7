from typing import TYPE_CHECKING

from npgene.pipeline.job import run_step
from npgene.pipeline.ranking import rank_sets

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

run_step(rank_sets, snakemake)
