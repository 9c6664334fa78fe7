"""What a run shows in place of Snakemake's output: progress, then the findings or the failure."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

_PROGRESS = re.compile(r"\d+ of \d+ steps \((\d+)%\) done")
# These keep the output to about a screen.
_MOST_LEVELS = 8  # of a contrast's summary
_TAIL = 25  # lines of a failed run's log, shown if none is an error of npgene's


def quietly(run: Callable[[], int]) -> int:
    """Run with all output going to a log, and return the exit status."""
    log = Path(".snakemake/log", f"npgene-{time.strftime('%Y-%m-%dT%H%M%S')}-{os.getpid()}.log")
    log.parent.mkdir(parents=True, exist_ok=True)
    screens = [os.dup(1), os.dup(2)]
    status: list[int] = []  # `_follow` stops once this has an entry
    with log.open("ab") as file, os.fdopen(os.dup(2), "w") as screen, ThreadPoolExecutor(1) as pool:
        print(f"Running. Snakemake's output goes to {log}", file=screen, flush=True)
        pool.submit(_follow, log, screen, status)
        try:
            _redirect([file.fileno()] * 2)
            status.append(run())
        finally:
            status.append(1)  # comes first only if `run` raised
            _redirect(screens)
    if status[0]:
        lines = log.read_text("utf-8", "replace").splitlines()
        errors = [line for line in dict.fromkeys(lines) if line.startswith("npgene: error:")]
        print(
            *(errors or lines[-_TAIL:]),
            f"The run failed. {log} has all of its output.",
            sep="\n",
            file=sys.stderr,
        )
    return status[0]


def show_findings(outdir: Path, folders: list[str]) -> None:
    for folder in folders:
        path = outdir / ".work/contrasts" / folder / "summary.json"
        if not path.exists():
            continue
        summary = json.loads(path.read_text())
        report = outdir / folder / "report.html"
        lines = [f"{summary['name']}: {summary['title']}. Report: {report}"]
        for level in summary["levels"][:_MOST_LEVELS]:
            first, *rest = level["lines"]
            lines.append(f"  {level['lead']}: {first}")
            lines += [f"    {line}" for line in rest]
            if level["file"]:
                lines.append(f"    {outdir / folder / level['file']}")
        if len(summary["levels"]) > _MOST_LEVELS:
            lines.append("  ...")
        print()
        for line in lines:
            print("".join(filter(str.isprintable, line)))
    print(f"\nAll findings: {(outdir / 'index.html').absolute()}")


def _redirect(targets: list[int]) -> None:
    for stream, number, target in zip((sys.stdout, sys.stderr), (1, 2), targets, strict=True):
        stream.flush()
        os.dup2(target, number)


def _follow(log: Path, screen: TextIO, finished: list[int]) -> None:
    """Show the log's progress: on a terminal as one updated line, elsewhere at each quarter."""
    shown = 0
    with log.open(encoding="utf-8", errors="replace") as file:
        while (line := file.readline()) or not finished:
            if not line:
                time.sleep(0.05)
            elif found := _PROGRESS.search(line):
                progress, percent = found[0], int(found[1])
                if screen.isatty():
                    print(progress, end="\n" if percent == 100 else "\r", file=screen, flush=True)
                elif percent // 25 > shown:
                    shown = percent // 25
                    print(progress, file=screen, flush=True)
