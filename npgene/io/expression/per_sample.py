"""A folder with a file for each sample, or one such file."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from npgene.arrays import Floats
from npgene.cohort.names import LEFT_OUT, matching
from npgene.errors import InputError, listing
from npgene.io.archives import files_in
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import collect_matrix
from npgene.io.expression.programs import (
    PROGRAMS,
    STRANDS,
    Program,
    parse,
    program_of,
    program_with,
)
from npgene.io.expression.request import Axes, Request
from npgene.io.samples.sheet import Columns, read_sheet
from npgene.io.tables.cells import fold
from npgene.io.tables.table import other_columns

_ENDING = re.compile(
    r"(?i)((^|[._-])(quant|abundance|genes|isoforms|results|rsem|htseq|(feature|raw_?)?counts?"
    r"|sf|tsv|csv|txt|tab|out|rcc|gz|bz2|xz)|[._-]?ReadsPerGene)+$"
)
_BATCH = 32  # files
_STRANDED = 0.8  # the share of one strand's reads, from which a library counts as stranded


def read(request: Request, collector: Collector) -> Axes:
    program, files = _sample_files(request)
    column = _column(program, request, _strand(program, files))
    first = parse(files[0], program, (column,))
    identifiers = {name: first[name].to_pylist() for name in program.identifiers}
    blocks = _blocks(files, program, column, first.column(0), request.threads)
    return _collect(program, files, identifiers, blocks, request, collector)


def read_table(request: Request, collector: Collector) -> Axes:
    """One sample's table, which may have been through a spreadsheet."""
    table, program = request.table, program_with(request.table.header)
    assert program is not None
    place = {fold(heading): i for i, heading in enumerate(table.header)}
    program = program._replace(values=tuple(v for v in program.values if fold(v) in place))
    text_columns = other_columns(table, [place[fold(_column(program, request))]])
    texts, values = (np.concatenate(x) for x in zip(*table.chunks(text_columns, 1), strict=True))
    identifiers = {
        name: texts[:, text_columns.index(place[fold(name)])].tolist()
        for name in program.identifiers
        if fold(name) in place
    }
    return _collect(program, [request.path], identifiers, iter([values]), request, collector)


def _column(program: Program, request: Request, strand: str | None = None) -> str:
    usual = (request.scale == "linear" and program.linear) or program.values[0]
    return request.values_from(strand or usual, program.values)


def _collect(
    program: Program,
    files: list[Path],
    identifiers: Columns,
    blocks: Iterator[Floats],
    request: Request,
    collector: Collector,
) -> Axes:
    if program.transcripts and request.annotation:
        identifiers, blocks = _summed_to_genes(identifiers[program.identifiers[0]], blocks, request)
    return collect_matrix(blocks, identifiers, *_name_samples(files, request), request, collector)


def _sample_files(request: Request) -> tuple[Program, list[Path]]:
    given = [each.path.resolve() for each in (request.sheet, request.annotation) if each]
    files = files_in(request.path) if request.path.is_dir() else [request.path]
    programs = {file: program_of(file) for file in files if file.resolve() not in given}
    program = next((each for each in PROGRAMS if each in programs.values()), None)
    if program is None:
        raise InputError(
            f"{request.path} holds {listing(file.name for file in files) or 'no files'}. A folder "
            "or archive must be zarr, hold a 10x matrix.mtx, or have a file for each sample from "
            "salmon, kallisto, RSEM, STAR, HTSeq, featureCounts, GDC or NanoString."
        )
    own = [file for file, its in programs.items() if its == program]
    own = [file for file in own if "quant.genes.sf" not in file.name] or own
    ending = os.path.commonprefix([file.name[::-1] for file in own])[::-1]  # noqa: RUF071
    alike = [
        file for file, its in programs.items() if its != program and file.name.endswith(ending)
    ]
    if alike and (len(ending) > len(".txt.gz") or not all(f.stat().st_size for f in alike)):
        raise InputError(
            f"{alike[0]} is named like the {program.name} files beside it, but is empty or of "
            "another kind. Make it again, or remove it."
        )
    request.notes.add("other files not read", [file.name for file in alike])
    return program, own


def _strand(program: Program, files: list[Path]) -> str | None:
    """STAR counts in three ways. The sums over some of the files show the library's strand."""
    if program.name != "STAR":
        return None
    sums = np.zeros(2)
    for file in files[:: len(files) // 20 + 1]:
        table = parse(file, program, STRANDS)
        genes = ~matching(table.column(0).combine_chunks(), *LEFT_OUT.values())
        sums += [np.nansum(table[name].to_numpy()[genes]) for name in STRANDS[1:]]
    return STRANDS[1 + sums.argmax() if sums.max() > _STRANDED * sums.sum() else 0]


def _blocks(
    files: list[Path], program: Program, column: str, genes: pa.ChunkedArray, threads: int
) -> Iterator[Floats]:
    def values(file: Path) -> Floats:
        table = parse(file, program, (column,))
        if table.column(0).equals(genes):
            return table[column].to_numpy()
        rows = pc.index_in(genes, table.column(0).combine_chunks())
        if len(table) != len(genes) or pc.count_distinct(rows).as_py() != len(genes):
            raise InputError(
                f"{file} ({len(table):,} rows) and {files[0]} ({len(genes):,}) list different "
                "genes. Check that both are complete, and made with the same reference."
            )
        return table[column].take(rows).to_numpy()

    with (
        ThreadPoolExecutor(threads) as pool,
        tqdm(
            desc="Reading", total=len(files), unit="file", leave=False, delay=1, disable=None
        ) as bar,
    ):
        for start in range(0, len(files), _BATCH):
            block = np.array(list(pool.map(values, files[start : start + _BATCH])))
            bar.update(len(block))
            yield block.T


def _summed_to_genes(
    transcripts: list[str], blocks: Iterator[Floats], request: Request
) -> tuple[Columns, Iterator[Floats]]:
    from scipy import sparse

    assert request.annotation is not None
    genes = np.array(request.annotation.genes_of(transcripts), object)
    request.notes.add(
        "transcripts without a gene left out", np.array(transcripts)[genes == ""].tolist()
    )
    known = np.flatnonzero(genes != "")
    rows, names = pd.factorize(genes[known])
    sums = sparse.csr_array((np.ones(len(known)), (rows, known)), (len(names), len(genes)))
    return {"gene_id": list(names)}, (sums @ block for block in blocks)


def _name_samples(files: list[Path], request: Request) -> tuple[list[str], Columns]:
    """After the file or its folder. GDC's sheet, given or beside the files, has better names."""
    beside = sorted(request.path.glob("gdc_sample_sheet*.tsv")) if request.path.is_dir() else []
    sheets = [request.sheet, *(read_sheet(path, None, request.notes) for path in beside)]
    for columns in (sheet.columns for sheet in sheets if sheet):
        row_of = {
            name.removesuffix(".gz"): i for i, name in enumerate(columns.get("File Name", []))
        }
        rows = [row_of.get(file.name.removesuffix(".gz")) for file in files]
        if "Sample ID" in columns and any(row is not None for row in rows):
            labels = {h: ["" if i is None else c[i] for i in rows] for h, c in columns.items()}
            return [
                name or f.name for name, f in zip(labels["Sample ID"], files, strict=True)
            ], labels
    stems = [_ENDING.sub("", file.name) for file in files]
    folders = [[file.absolute().parent.name for file in files]]
    folders += [[file.absolute().parent.parent.name for file in files]]
    shorter = [[re.split(cut, stem)[0] for stem in stems] for cut in (r"\.", "_")]
    bare = [re.sub(r"_(quant|salmon|kallisto)$", "", name) for name in folders[0]]
    return request.spelling(stems, *folders, bare, [file.name for file in files], *shorter), {}
