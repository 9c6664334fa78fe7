from typing import TYPE_CHECKING

from npgene.pipeline.job import run_step
from npgene.pipeline.prepare import match_sets

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

run_step(match_sets, snakemake)
