"""The files that a program writes for one sample: how each is recognised and parsed."""

import re
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv

from npgene.io.files import first_bytes, open_bytes, reading
from npgene.io.tables.cells import MISSING, fold

STRANDS = ("unstranded", "stranded_first", "stranded_second")
_BOM = b"\xef\xbb\xbf"  # UTF-8's byte order mark
_START_BYTES = 1 << 14  # how far into a file its table may start
_NUMBER = rb"[-\d.e+]+\r?\n"


class Program(NamedTuple):
    name: str
    start: bytes  # a pattern for the line on which the table starts; tabs may be commas
    identifiers: tuple[str, ...]
    values: tuple[str, ...]  # the first is for counts
    linear: str = ""
    transcripts: bool = False
    header: bool = True

    def find(self, text: bytes) -> re.Match[bytes] | None:
        return re.search(b"(?m)^" + self.start.replace(b"\t", b'"?[\t,]"?'), text)


# A folder is read as the first of these that it has, so genes come before transcripts.
PROGRAMS = (
    Program(
        "GDC",
        b'"?gene_id\tgene_name\tgene_type\tunstranded',
        ("gene_id", "gene_name"),
        (*STRANDS, "tpm_unstranded", "fpkm_unstranded", "fpkm_uq_unstranded"),
        "tpm_unstranded",
    ),
    Program(
        "RSEM",
        b'"?gene_id\ttranscript_id.s.\tlength\teffective_length\texpected_count',
        ("gene_id",),
        ("expected_count", "TPM", "FPKM"),
        "TPM",
    ),
    Program(
        "RSEM",
        b'"?transcript_id\tgene_id\tlength\teffective_length\texpected_count',
        ("transcript_id", "gene_id"),
        ("expected_count", "TPM", "FPKM"),
        "TPM",
    ),
    Program(
        "salmon",
        b'"?Name\tLength\tEffectiveLength\tTPM',
        ("Name",),
        ("NumReads", "TPM"),
        "TPM",
        transcripts=True,
    ),
    Program(
        "kallisto",
        b'"?target_id\tlength\teff_length\test_counts',
        ("target_id",),
        ("est_counts", "tpm"),
        "tpm",
        transcripts=True,
    ),
    Program("STAR", b"N_unmapped\t\\d+\t\\d+\t" + _NUMBER, ("gene_id",), STRANDS, header=False),
    Program("NanoString", b"CodeClass,Name,Accession,Count\\s", ("Name", "CodeClass"), ("Count",)),
    Program(
        "featureCounts",
        b"Geneid\tChr\tStart\tEnd\tStrand\tLength\t[^\\t\\n]+\n",
        ("Geneid",),
        ("count",),
    ),
    Program("two-column", rb"[^\t,\n]+" + b"\t" + _NUMBER, ("gene_id",), ("count",), header=False),
)
_NO_TABLES = ("STAR", "NanoString")  # any other file alone is read as any table is


def program_of(path: Path, alone: bool = False) -> Program | None:
    start = first_bytes(path, _START_BYTES).removeprefix(_BOM)
    for program in PROGRAMS:
        if (match := program.find(start)) and (not alone or program.name in _NO_TABLES):
            above = [line for line in start[: match.start()].splitlines() if line[:1] != b"#"]
            if program.name == "NanoString":
                return program if b"<Code_Summary>" in above else None
            allowed = 1 if program.name == "two-column" else 0  # it may have any header
            if len(above) <= allowed:
                return program
    return None


def program_with(header: list[str]) -> Program | None:
    """The program that writes these headings for one sample."""
    have = set(map(fold, header))
    for program in PROGRAMS:
        headings = program.identifiers[0], *program.values[:2]
        if program.linear and set(map(fold, headings)) <= have:
            return program
    return None


def parse(path: Path, program: Program, values: tuple[str, ...]) -> pa.Table:
    """The identifiers, then the values."""
    with reading(path, f"a {program.name} file"), open_bytes(path) as file:
        text = file.read().removeprefix(_BOM)
        match = program.find(text[:_START_BYTES])
        assert match is not None
        end = text.index(b"</Code_Summary>") if program.name == "NanoString" else len(text)
        line_end = text.index(b"\n", match.start())
        line = text[match.start() : line_end].decode().strip().replace('"', "")
        delimiter = "\t" if "\t" in line else ","
        names = line.split(delimiter) if program.header else [*program.identifiers, *program.values]
        if program.name == "featureCounts":
            names[-1] = "count"
        types = dict.fromkeys(program.identifiers, pa.string())
        types |= dict.fromkeys(values, pa.float64())
        start = line_end + 1 if program.header else match.start()
        return csv.read_csv(
            pa.BufferReader(memoryview(text)[start:end]),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=list(MISSING)
            ),
        )
