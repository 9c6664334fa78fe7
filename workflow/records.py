"""What made each result, and which files are npgene's own: one record per job, in `<outdir>/.made`.

The Snakefile includes this file and the package runs it, so it imports nothing of npgene.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

RESULTS = (
    r"(genes|gene_sets|panel|panel_curve|samples|certified|certified_by_batch|left_out"
    r"|comparison|signatures)\.tsv"
    r"|report\.html|provenance\.json"
)
FOLDERS = ("plots", "classifiers")  # Snakemake empties these
_LITTER = re.compile(r"\.snakemake_timestamp|\.DS_Store|Thumbs\.db|\._.*")


def read_record(path: Path) -> dict[str, Any]:
    """`recipe` is the digest of the job's settings once it has finished. `files` maps what it
    wrote, from the outdir, to its SHA-256, or to None while the job may be writing there.
    """
    try:
        return json.loads(path.read_text("utf-8"))
    except OSError, ValueError:
        return {"recipe": None, "files": {}}


def write_whole(path: Path, content: Any) -> None:
    """Write JSON so that no reader sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (part := path.with_name(f"{path.name}.part")).write_text(json.dumps(content), "utf-8")
    part.replace(path)


def files_in(path: Path) -> list[Path]:
    """A result's files. Replacing it leaves alone whatever lies behind a linked folder in it."""
    found = [path, *path.rglob("*")] if path.is_dir() else [path]
    return sorted(each for each in found if each.is_file() and not _LITTER.fullmatch(each.name))


def files_read(path: Path, depth: int = 5, above: tuple[Path, ...] = ()) -> list[Path]:
    """An input's files, as its reader finds them: through links, except those back up.

    A zarr store is read to any depth, and keeps its metadata in hidden files.
    """
    if not os.path.isdir(path):  # noqa: PTH112, since pathlib raises without permission
        return [path] if os.path.isfile(path) else []  # noqa: PTH113
    if not depth or (real := path.resolve()) in above or not os.access(path, os.R_OK | os.X_OK):
        return []
    if (path / "zarr.json").exists() or (path / ".zgroup").exists():
        depth = -1
    hidden = _LITTER.fullmatch if depth < 0 else re.compile(r"\.|__MACOSX").match
    entries = sorted(each for each in path.iterdir() if not hidden(each.name))
    return [file for each in entries for file in files_read(each, depth - 1, (*above, real))]


def stamp(path: Path) -> str:
    """A digest that changes with an input, and is quick to take however large that is.

    It has each file's name, size and time. Files from one archive can share size and time, so it
    has their last bytes too, which tell when they are swapped or a link is moved between them.
    """
    digest = hashlib.sha256()
    for file in files_read(path):
        status = file.stat()
        digest.update(
            repr((file.relative_to(path).parts, status.st_size, status.st_mtime_ns)).encode()
        )
        with suppress(OSError), file.open("rb") as content:  # the reader reports that
            content.seek(max(0, status.st_size - 4096))
            digest.update(content.read())
    return digest.hexdigest()


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_ownership(outdir: Path, contrasts: Iterable[str]) -> None:
    """Refuse to run where that would replace or delete anything that npgene did not write."""
    records = map(read_record, (outdir / ".made").rglob("*.json"))
    own = {name: digest for record in records for name, digest in record["files"].items()}
    foreign = [file for name in contrasts for file in _foreign(outdir, name, own)]
    if (index := outdir / "index.html").exists() and own.get(index.name, "") not in (
        None,
        sha256(index),
    ):
        foreign.append(index)
    if not (outdir / ".made").exists() and not (outdir / ".work/lock").exists():
        logs = [
            outdir / "logs" / name
            for name in ("prepare.log", "match_sets.log", "index.log", *contrasts)
        ]
        work = [file for file in files_in(outdir / ".work") if "recipes" not in file.parts]
        foreign += [file for log in logs for file in files_in(log)] + work
    if foreign:
        more = f" and {len(foreign) - 3} more" if len(foreign) > 3 else ""
        raise ValueError(
            f"A run would replace {', '.join(map(str, foreign[:3]))}{more}, which npgene did not "
            "write, or not as it is now. Move that away, or change `outdir` or the contrast's name."
        )


def _foreign(outdir: Path, contrast: str, own: dict[str, str | None]) -> Iterator[Path]:
    folder = outdir / contrast
    if folder.is_file():
        yield folder
    for place in sorted(folder.iterdir()) if folder.is_dir() else []:
        replaced = place.name in FOLDERS or re.fullmatch(RESULTS, place.name)
        for file in files_in(place) if replaced and own.get(f"{contrast}/{place.name}", 1) else []:
            name = file.relative_to(folder).as_posix()
            if own.get(f"{contrast}/{name}") != sha256(file):
                yield file
