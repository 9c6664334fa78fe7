from typing import TYPE_CHECKING

from npgene.pipeline.job import run_step
from npgene.pipeline.prepare import split_samples

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

run_step(split_samples, snakemake)
