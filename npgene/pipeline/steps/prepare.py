"""The steps before ranking: parse the input once, give samples their roles, match gene sets."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from npgene.errors import about
from npgene.io.source import read_input, read_sets
from npgene.io.store import open_store
from npgene.pipeline.job import Files, load_records, log_lines
from npgene.pipeline.overview import cohort_lines, coverage_lines
from npgene.pipeline.steps.shared import Keys, load_analysis


def prepare(
    inputs: Files, outputs: Files, options: Keys, label_columns: list[str], threads: int
) -> None:
    with ThreadPoolExecutor(1) as pool:
        checksums = pool.submit(_checksums, inputs.files)
        log_lines(cohort_lines(read_input(options, outputs.cohort, threads, label_columns)))
        outputs.checksums.write_text(checksums.result())


def split_samples(inputs: Files, outputs: Files, options: Keys) -> None:
    """Later steps draw the same roles again. This one refuses bad input before any of them runs."""
    with about(f"Contrast {options['name']!r}"):
        analysis = load_analysis(inputs, options)
        lines = analysis.lines()
        log_lines(lines)
        analysis.check()
    outputs.samples.write_text("\n".join(lines), "utf-8")


def match_sets(inputs: Files, outputs: Files) -> None:
    sets = read_sets(inputs.files, open_store(inputs.cohort))
    log_lines(coverage_lines(sets))
    sets.table.to_parquet(outputs.sets)
    outputs.checksums.write_text(_checksums(inputs.files))


def _checksums(paths: list[Path]) -> str:
    """As JSON, each file's SHA-256. A folder's is that of a `sha256sum` listing of its files."""
    records = load_records()

    def digest(path: Path) -> str:
        if not path.is_dir():
            return records.sha256(path)
        files = records.files_read(path)
        lines = [f"{records.sha256(file)}  {file.relative_to(path)}\n" for file in files]
        return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()

    return json.dumps({str(path): digest(path) for path in paths})
