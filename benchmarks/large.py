"""The whole workflow on large inputs: its time, and the peak memory of its largest job.

python -m benchmarks.large [FOLDER]    keeps the inputs (5 GB) in FOLDER, and reuses them
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import yaml

from benchmarks.readers import tables, write_text
from benchmarks.timing import NPGENE

CELLS = {"expression": "cells.h5ad", "scale": "counts"}
PROBES = {"expression": "probes.tsv", "samples": "probes_samples.tsv", "scale": "other"}
RUNS: dict[str, dict[str, Any]] = {
    "450,000 probes × 500": PROBES,
    "850,000 probes × 100": PROBES | {"expression": "more_probes.tsv"},
    "200,000 cells, 80 subjects": CELLS | {"subject": "donor"},
    "200,000 cells, independent": CELLS | {"subject": "none"},
}
SHARED = {
    "contrasts": {"a": {"column": "label", "protected": "a"}},
    "alpha": [0.2, 0.1],
    "holdout": {"fraction": 0.5},
    "gene_sets": {"files": ["sets.gmt"], "random_sets": 3},
    "permutations": 2,
}


def measure(folder: Path) -> None:
    inputs = ["--only", "probes.tsv", "cells.h5ad", "--folder", str(folder), "--memory"]
    subprocess.run([sys.executable, "-m", "benchmarks.readers", *inputs], check=True)
    write_text(folder / "more_probes.tsv", tables("g", 850_000, "s", 100))
    rng = np.random.default_rng(0)
    sets = [rng.choice(20_000, size, replace=False) for size in (15, 50, 100, 200, 500)]
    lines = [f"set{len(genes)}\t" + "".join(f"\tg{gene}" for gene in genes) for genes in sets]
    (folder / "sets.gmt").write_text("\n".join(lines))
    for name, config in RUNS.items():
        with TemporaryDirectory(dir=folder) as out:
            (folder / "config.yaml").write_text(yaml.safe_dump(SHARED | config | {"outdir": out}))
            start = time.perf_counter()
            with (folder / "run.log").open("w") as log:
                process = subprocess.Popen([*NPGENE, "run", "config.yaml"], cwd=folder, stderr=log)
                _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                raise SystemExit((folder / "run.log").read_text())
            seconds, page = time.perf_counter() - start, Path(out, "a/report.html").stat().st_size
            peak = usage.ru_maxrss * 1024 / 1e9
            print(f"{name}: {seconds:.0f} s, {peak:.2f} GB, report {page / 1e6:.1f} MB", flush=True)


def main() -> None:
    with TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())


if __name__ == "__main__":
    main()
