"""Opening input files, with every failure turned into a message."""

import gzip
import shutil
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeAlias

from npgene.errors import InputError

Kind: TypeAlias = Literal["text", "xlsx", "parquet", "hdf5"]
Lines: TypeAlias = Generator[tuple[int, str], None, None]  # numbered from 1, with the line end

_SIGNATURES: dict[bytes, Kind] = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet", b"\x89HDF": "hdf5"}
_NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8 (plain or gzipped), or as .xlsx."


@contextmanager
def reading(path: Path, layout: str) -> Iterator[None]:
    """Report a library's failure on a file. Damaged files raise exceptions of every type."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened as a file: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} {_NOT_UTF8}") from error
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {layout} ({error}). "
            "If it is truncated or damaged, download or export it again."
        ) from error


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def kind_of(path: Path) -> Kind:
    """What a file holds, by its first bytes, whatever its name."""
    with reading(path, "gzip"), (gzip.open if is_gzipped(path) else open)(path, "rb") as file:
        return _SIGNATURES.get(file.read(4), "text")


@contextmanager
def unzipped(path: Path) -> Iterator[Path]:
    """The file, or an unzipped copy of it, for formats that are not read front to back."""
    if not is_gzipped(path):
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder) / "unzipped"
        with gzip.open(path) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield copy


def text_lines(path: Path) -> Lines:
    with reading(path, "text"):
        opener = gzip.open if is_gzipped(path) else open
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from enumerate(file, 1)


def first_line(path: Path) -> str:
    """The first line of a text file that is not blank."""
    with closing(text_lines(path)) as lines:
        line = next((line for _, line in lines if line.strip()), None)
    if line is None:
        raise InputError(f"{path} is empty. Download or export it again.")
    if "\0" in line:
        raise InputError(f"{path} {_NOT_UTF8}")
    return line.strip()
