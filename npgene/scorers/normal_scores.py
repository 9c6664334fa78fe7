"""Normal scores: the rank-based inverse normal transform Φ⁻¹((mid-rank − ½) / n) of a gene."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from npgene.arrays import Floats
from npgene.kernels.compiled import helper, kernel
from npgene.scorers.gene_order import SortedGenes, edges_of, present_in, sort_genes, span_of


def normal_scores(block: Floats) -> Floats:
    """Transform a dense block of genes × samples, with NaN where a value is missing."""
    n = block.shape[1]
    scores = np.full(block.shape, np.nan, np.float32)
    _by_sample(sort_genes(block), half_ranks(n), np.empty(n + 1, np.float32), scores)
    return scores


@lru_cache(maxsize=8)
def half_ranks(n: int) -> Floats:
    """The normal scores of 1, 1.5, ..., n, and one more so that the last can be interpolated."""
    return ndtri(np.minimum(np.arange(1, 2 * n + 1), 2 * n - 1) / (2 * n))


@helper
def score_entries(genes: SortedGenes, gene: int, halves: Floats, scores: Floats) -> None:
    """Fill `scores` for the entries that have a value, from the `half_ranks` of all samples."""
    n = genes.width
    span = span_of(genes, gene)
    edges = genes.edges[edges_of(genes, gene)]
    zero = genes.zero[gene]
    # A sparse gene's entry for its zeros stands for so many samples beyond itself.
    more = n - (span.stop - span.start) if zero < edges[-1] else 0
    total = edges[-1] + more
    for tie in range(len(edges) - 1):
        first, end = edges[tie], edges[np.uint64(tie + 1)]
        twice = first + end + more * ((first > zero) + (end > zero))  # 2 × (mid-rank − ½)
        score = halves[np.uint64(twice - 1)]
        if total < n:  # some values are missing, so interpolate in the table for n samples
            exact = twice * n / total - 1
            node = np.uint64(exact)
            score = halves[node] + (exact - node) * (halves[node + np.uint64(1)] - halves[node])
        scores[np.uint32(first)] = score
        for entry in range(first + 1, end):
            scores[np.uint32(entry)] = score


@kernel
def _by_sample(genes: SortedGenes, halves: Floats, scratch: Floats, scores: Floats) -> None:
    """Fill genes × samples of `scores`, where there is a value."""
    for gene in range(len(scores)):
        score_entries(genes, gene, halves, scratch)
        samples, own = genes.samples[span_of(genes, gene)], scores[gene]
        for entry in range(present_in(genes, gene)):
            own[np.uint32(samples[entry])] = scratch[entry]
