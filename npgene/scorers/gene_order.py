"""Each gene sorted once, for all classes, splits and permutations."""

from typing import Any, NamedTuple

import numpy as np

from npgene.arrays import Bools, Floats, Ints
from npgene.kernels.argsort import Rows, rows_of, sort_row, sorted_keys
from npgene.kernels.compiled import inlined, kernel, summing


class SortedGenes(NamedTuple):
    """A block of genes. Gene g has the entries from `starts[g]`, by rising value, missing last."""

    sparse: bool  # then each gene has one more entry, for the zeros that it does not store
    width: int  # the number of samples
    starts: Ints  # (genes + 1,)
    zero: Ints  # per gene, which entry that is; one past the last if dense
    distinct: Ints  # per gene, how many values. The entries of one value are a tie.
    moments: Floats  # genes × (the sums over the entries of `values` and of their squares)
    samples: Ints  # per entry; the zeros' is sample `width`
    values: Floats  # per tie, moved and scaled to a range of 1, to suit float32; 0 stays 0
    alone: Ints  # if any are tied: per tie, its one sample, or `width` if it has more
    edges: Ints  # from `firsts[g]`: each tie's first entry, and then the first that is missing
    firsts: Ints


def sort_genes(block: Any) -> SortedGenes:
    """Sort each gene of a dense or CSR block of genes × samples."""
    n_genes, n = block.shape
    rows = rows_of(block)
    keys = sorted_keys(rows)
    zero, distinct, firsts = np.empty((3, n_genes), np.int64)
    edges = np.empty(len(keys) + n_genes + n + 2, np.int32)
    edges[: n + 2] = np.arange(n + 2)  # shared by all the genes without ties
    genes = SortedGenes(
        sparse=rows.sparse,
        width=n,
        starts=rows.starts,
        zero=zero,
        distinct=distinct,
        moments=np.empty((n_genes, 2)),
        samples=np.empty(len(keys), np.int32),
        values=np.empty(len(keys), np.float32),
        alone=np.empty(len(keys), np.int32),
        edges=edges,
        firsts=firsts,
    )
    gene = _fill(rows, keys, 0, genes)
    while gene < n_genes:  # this gene's keys were too coarse: argsort its values, and resume
        gene_keys = keys[rows.starts[gene] : rows.starts[gene + 1]]
        gene_keys[:] = np.argsort(rows.scratch[0, : len(gene_keys)])
        gene = _fill(rows, keys, gene, genes)
    return genes


def count_present(genes: SortedGenes, other: Bools) -> Ints:
    """2 × genes: how many protected and other samples have a value."""
    counts = np.repeat(np.bincount(other, minlength=2)[:, None], len(genes.zero), axis=1)
    _take_missing(genes, other, counts)
    return counts


@inlined
def span_of(genes: SortedGenes, gene: int) -> slice:
    """A gene's entries."""
    return slice(genes.starts[gene], genes.starts[gene + 1])


@inlined
def edges_of(genes: SortedGenes, gene: int) -> slice:
    return slice(genes.firsts[gene], genes.firsts[gene] + genes.distinct[gene] + 1)


@inlined
def present_in(genes: SortedGenes, gene: int) -> int:
    """How many entries have a value."""
    return genes.edges[genes.firsts[gene] + genes.distinct[gene]]


@kernel
def _take_missing(genes: SortedGenes, other: Bools, counts: Ints) -> None:
    """Subtract from `counts`, 2 × genes."""
    for gene in range(len(genes.zero)):
        for sample in genes.samples[span_of(genes, gene)][present_in(genes, gene) :]:
            if sample < genes.width:
                counts[int(other[sample]), gene] -= 1


@kernel
def _fill(rows: Rows, keys: Ints, first: int, genes: SortedGenes) -> int:
    """Fill `genes` from the `first` on. Returns where it stopped, at keys too far out of order."""
    ordered = rows.scratch[1]
    for gene in range(first, len(genes.zero)):
        span = span_of(genes, gene)
        order, alone, values = genes.samples[span], genes.alone[span], genes.values[span]
        if not sort_row(rows, gene, keys[span], order):
            return gene
        present = len(order)
        while present and ordered[present - 1] == np.inf:
            present -= 1
        zero = 0 if genes.sparse else len(order)
        while zero < len(order) and order[zero] != genes.width:
            zero += 1
        distinct = _scale(ordered[:present], values)
        genes.moments[gene, 0], genes.moments[gene, 1] = _sums(values[:present])
        genes.zero[gene] = zero
        genes.distinct[gene] = distinct
        genes.firsts[gene] = 0
        if distinct < present:
            genes.firsts[gene] = genes.width + 2 + span.start + gene
            edges = genes.edges[edges_of(genes, gene)]
            tie = np.uint64(1)
            for entry in range(present - 1):  # ties cannot be predicted, so nothing branches
                edges[tie] = entry + 1
                tie += np.uint64(ordered[entry] < ordered[np.uint64(entry + 1)])
            edges[0], edges[distinct] = 0, present
            for i in range(distinct):
                start, end = np.uint32(edges[i]), np.uint32(edges[np.uint64(i + 1)])
                several = end - start > 1  # then `width`, again without a branch
                alone[i] = order[start] + (genes.width - order[start]) * several
                values[i] = values[start]
    return len(genes.zero)


@inlined
def _scale(ordered: Floats, scaled: Floats) -> int:
    """Fill `scaled` from one gene's sorted values, and count the distinct ones."""
    distinct = np.int32(len(ordered) > 0)
    has_zero = False
    for entry in range(len(ordered) - 1):
        distinct += ordered[entry] != ordered[np.uint64(entry + 1)]
    for entry in range(len(ordered)):
        has_zero |= ordered[entry] == 0
    if distinct:
        centre = 0.0 if has_zero else np.float64(ordered[len(ordered) // 2])
        unit = 1 / (np.float64(ordered[-1]) - ordered[0]) if distinct > 1 else 0.0
        for entry in range(len(ordered)):
            scaled[entry] = (ordered[entry] - centre) * unit
    return int(distinct)


@summing
def _sums(values: Floats) -> tuple[float, float]:
    total = squares = 0.0
    for entry in range(len(values)):
        value = np.float64(values[entry])
        total, squares = total + value, squares + value * value
    return total, squares
