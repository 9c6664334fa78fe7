"""Opening input files, with every failure turned into a message."""

import io
import os
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from xopen import xopen

from npgene.errors import InputError
from npgene.io.limits import check_expanded

type Lines = Generator[tuple[int, str]]  # numbered from 1, with the line end

TEXT, EXCEL, PARQUET, HDF5, R_DATA = "text", "Excel", "Parquet", "HDF5", "R data"
ZIP, TAR, ZARR, FOLDER = "zip", "tar", "zarr", "folder"
_SIGNATURES = {
    ZIP: rb"PK\x03\x04",
    TAR: rb".{257}ustar[\0 ]",
    EXCEL: rb"\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1",
    HDF5: rb"\x89HDF",
    R_DATA: rb"RD[XA][23]\n|X\n\0\0\0[\2\3]|A\n[23]\n\d+\n",
}
_UNREAD = {
    rb"%PDF": "a PDF document. Give the table itself",
    rb"(?i)\s*<(!doctype html|html)": "a web page, as a failed download leaves. Download it again",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"BAM\x01|CRAM[\2\3]|@\S+.*?\n[ACGTN]+\r?\n\+": "a file of reads. Count them by gene first",
    rb"\[CEL\]|@\0\0\0\x04|;\x01\0\0\0|IDAT[\1-\3]": "a raw array. Normalise it first",
    rb"\x80[\2-\5]": "a Python pickle, which could run code. Save it as h5ad, Parquet or text",
    rb"ARROW1|\x93NUMPY|MATLAB \d|7z\xbc|Rar!": "in a format that is not read. Export it as text",
}
_NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or as .xlsx."
_JUDGED_BYTES = 1 << 22


@contextmanager
def reading(path: Path, layout: str) -> Iterator[None]:
    """Report a library's failure on a file. Damaged files raise exceptions of every type."""
    try:
        yield
    except InputError, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened as a file: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} {_NOT_TEXT}") from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        raise InputError(
            f"{path} cannot be read as {layout} ({error}). "
            "If it is truncated or damaged, download or export it again."
        ) from error


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Decompressed. Given no name, xopen goes by content: browsers unzip and keep the `.gz`."""
    with os.fdopen(os.open(path, os.O_RDONLY), "rb") as raw, xopen(raw, "rb", threads=0) as file:
        yield file


def first_bytes(path: Path, count: int = 512) -> bytes:
    with reading(path, "compressed data"), open_bytes(path) as file:
        return file.read(count)


def kind_of(path: Path) -> str:
    """What a file or folder holds, whatever its name."""
    if path.is_dir():
        return ZARR if (path / "zarr.json").exists() or (path / ".zgroup").exists() else FOLDER
    start = first_bytes(path)
    for signature, what in _UNREAD.items():
        if re.match(signature, start):
            raise InputError(f"{path} is {what}.")
    kind = next((kind for kind, sign in _SIGNATURES.items() if re.match(sign, start, re.S)), TEXT)
    if kind != ZIP:
        return kind
    with reading(path, "a zip or .xlsx file"), unzipped(path) as plain, zipfile.ZipFile(plain) as z:
        check_expanded(path, sum(member.file_size for member in z.infolist()))
        return EXCEL if any(name.startswith("xl/workbook.") for name in z.namelist()) else ZIP


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """The file, or a decompressed copy of it, for formats that are not read front to back."""
    with path.open("rb") as file:
        plain = file.read(512) == first_bytes(path)
    if plain:
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "unzipped"
        with open_bytes(path) as source, copy.open("wb") as target:
            while target.write(source.read(1 << 24)):
                check_expanded(path, target.tell())
        yield copy


def encoding_of(path: Path) -> str:
    return _encoding(path.absolute(), (status := path.stat()).st_ctime_ns, status.st_size)


@lru_cache(16)
def _encoding(path: Path, *version: int) -> str:
    from charset_normalizer import from_bytes

    start = first_bytes(path, _JUDGED_BYTES)
    while len(start) > _JUDGED_BYTES // 2 and start[-1] > 127:  # not inside a character
        start = start[:-2]
    choices = ["utf_8", "utf_16", "cp1252"]
    best = from_bytes(start, threshold=20, cp_isolation=choices, preemptive_behaviour=False).best()
    return "utf-8-sig" if best is None or best.encoding == "utf_8" else best.encoding


def text_lines(path: Path) -> Lines:
    with (
        reading(path, "text"),
        open_bytes(path) as file,
        io.TextIOWrapper(file, encoding_of(path)) as text,
    ):
        yield from enumerate(text, 1)


def first_line(path: Path) -> str:
    """The first line of a text file that is not blank."""
    with closing(text_lines(path)) as lines:
        line = next((line for _, line in lines if line.strip()), None)
    if line is None:
        raise InputError(f"{path} is empty. Download or export it again.")
    if "\0" in line:
        raise InputError(f"{path} {_NOT_TEXT}")
    return line.strip()
