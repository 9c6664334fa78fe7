from typing import TYPE_CHECKING

from npgene.pipeline.job import run_step
from npgene.pipeline.ranking import rank_genes

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

run_step(rank_genes, snakemake)
