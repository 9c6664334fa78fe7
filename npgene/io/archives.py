"""Zip and tar archives, read as the file or folder that they hold."""

import posixpath
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

from npgene.errors import InputError, listing
from npgene.io.files import TAR, ZIP, kind_of, open_bytes, reading, unzipped
from npgene.io.limits import check_expanded

_LONGEST_PATH = 4096


@contextmanager
def unpacked(path: Path, work: Path | None = None) -> Iterator[Path]:
    """Anything but an archive is given back as it is."""
    if (kind := kind_of(path)) not in (ZIP, TAR):
        yield path
        return
    with TemporaryDirectory(dir=work) as scratch:
        inside = folder = Path(scratch, path.name)
        folder.mkdir()
        with reading(path, f"a {kind} archive"):
            (_untar if kind == TAR else _unzip)(path, folder)
        while inside.is_dir() and len(entries := list(filter(_is_content, inside.iterdir()))) == 1:
            inside = entries[0]
        try:
            yield inside
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(path))) from error


@contextmanager
def one_file(path: Path) -> Iterator[Path]:
    """The file itself, the only one in an archive, or the main table of GDC's clinical archive."""
    with unpacked(path) as inside:
        if inside.is_dir() and not (inside / "clinical.tsv").is_file():
            raise InputError(
                f"{inside} cannot be opened as a file: it holds "
                f"{listing(file.name for file in files_in(inside)) or 'nothing'}. Name one table."
            )
        yield inside / "clinical.tsv" if inside.is_dir() else inside


def files_in(folder: Path, depth: int = 4, above: tuple[Path, ...] = ()) -> list[Path]:
    """Through links, except those back up. `files_read` of the workflow must find the same."""
    if (real := folder.resolve()) in above:
        return []
    with reading(folder, "a folder"):
        entries = sorted(filter(_is_content, folder.iterdir()))
    below = [
        files_in(each, depth - 1, (*above, real)) for each in entries if depth and each.is_dir()
    ]
    return [entry for entry in entries if entry.is_file()] + [f for files in below for f in files]


def _is_content(entry: Path) -> bool:
    return not entry.name.startswith((".", "__MACOSX"))


def _unzip(path: Path, folder: Path) -> None:
    """`kind_of` has checked the members' declared sizes, and zipfile reads no more than those."""
    with unzipped(path) as plain, zipfile.ZipFile(plain) as archive:
        links = {}
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")  # as some Windows programs write it
            if stat.S_ISLNK(member.external_attr >> 16):
                with archive.open(member) as source:
                    target = source.read(_LONGEST_PATH).decode()
                links[name] = posixpath.join(posixpath.dirname(name), target)
            elif not name.endswith("/"):
                with archive.open(member) as source, _place(path, folder, name).open("wb") as file:
                    shutil.copyfileobj(source, file)
        _copy_links(path, folder, links, sum(member.file_size for member in archive.infolist()))


def _untar(path: Path, folder: Path) -> None:
    size, links = 0, {}
    with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.isfile():
                check_expanded(path, size := size + member.size)
                with _place(path, folder, member.name).open("wb") as file:
                    shutil.copyfileobj(cast(BinaryIO, archive.extractfile(member)), file)
            elif member.issym() or member.islnk():
                start = posixpath.dirname(member.name) if member.issym() else ""
                links[member.name] = posixpath.join(start, member.linkname)
        # tarfile takes a cut or damaged header for the end, which is whole blocks of zeros.
        if stream.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise ValueError("it breaks off before its end")
        while rest := stream.read(1 << 20):  # a compressed file ends with its checksum
            check_expanded(path, size := size + len(rest))
            if rest.strip(b"\0"):
                raise ValueError("a header is damaged, or two archives were joined")
    _copy_links(path, folder, links, size)


def _place(path: Path, folder: Path, name: str) -> Path:
    """Where to write a member. The folder never holds a link, so that is inside it."""
    if ".." in (parts := name.split("/")):
        raise InputError(f"{path} holds {name!r}, which leads out of it. Pack the files again.")
    if (place := folder.joinpath(*parts)).exists():
        raise InputError(f"{path} holds {name!r} twice. Pack it again with the right one.")
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def _copy_links(path: Path, folder: Path, links: dict[str, str], size: int) -> None:
    """Put a copy of its target in each link's place. `size` is what has been written so far."""
    waiting = {name: folder / posixpath.normpath(target) for name, target in links.items()}

    def is_ready(target: Path) -> bool:
        if not target.is_relative_to(folder) or ".." in target.relative_to(folder).parts:
            return False
        if target.is_dir():  # the links inside it come first
            return not any((folder / name.lstrip("/")).is_relative_to(target) for name in waiting)
        return target.is_file()

    while name := next((name for name, target in waiting.items() if is_ready(target)), None):
        target = waiting.pop(name)
        files = [file for file in (target, *target.rglob("*")) if file.is_file()]
        # Each counts as a block at least, so that links to links cannot make endless empty files.
        check_expanded(path, size := size + sum(max(f.stat().st_size, 4096) for f in files))
        copy = shutil.copytree if target.is_dir() else shutil.copyfile
        copy(target, _place(path, folder, name))
    if lost := [name for name in waiting if _is_content(Path(name))]:
        raise InputError(
            f"{path} holds {listing(lost)} only as links, without the data. Pack the files "
            "themselves (`tar -h`), or unpack it and name the folder."
        )
