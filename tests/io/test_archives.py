"""An archive gives every sample that it holds, or is refused."""

import gzip
import io
import stat
import tarfile
import zipfile

import pytest

from npgene.errors import InputError
from npgene.io import limits
from npgene.io.archives import files_in, unpacked

FILE, HARD, SOFT = tarfile.REGTYPE, tarfile.LNKTYPE, tarfile.SYMTYPE
TWO = [("d/a", FILE, "1"), ("d/b", FILE, "2")]


def tar(members):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        for name, kind, text in members:
            member = tarfile.TarInfo(name)
            member.type = kind
            member.size, member.linkname = (len(text), "") if kind == FILE else (0, text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zip_(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, kind, text in members:
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if kind == SOFT else stat.S_IFREG) << 16
            archive.writestr(member, text)
    return packed.getvalue()


def held(folder, content):
    (folder / "x").write_bytes(content)
    with unpacked(folder / "x", folder) as inside:
        return {str(file.relative_to(inside)): file.read_text() for file in files_in(inside)}


@pytest.mark.parametrize("pack", [tar, zip_])
def test_odd_names_and_links_keep_their_samples(tmp_path, pack):
    members = [("d/f", SOFT, "e"), ("d/e/s", SOFT, "../b"), ("/d/c..txt", FILE, "3"), *TWO]
    assert held(tmp_path, pack(members)) == {
        "a": "1",
        "b": "2",
        "c..txt": "3",
        "e/s": "2",
        "f/s": "2",
    }


def test_a_hard_link_is_a_sample(tmp_path):
    assert held(tmp_path, gzip.compress(tar([*TWO, ("d/c", HARD, "d/a")])))["c"] == "1"


@pytest.mark.parametrize("pack", [tar, zip_])
@pytest.mark.parametrize(
    ("member", "message"),
    [
        (("./d/a", FILE, "3"), "twice"),
        (("../../mine", FILE, "3"), "leads out"),
        (("../../mine", SOFT, "nothing"), "only as links"),
        (("d/c", SOFT, "../../../mine"), "only as links"),
        (("d/c", SOFT, "."), "only as links"),
    ],
)
def test_a_member_that_cannot_be_kept_is_refused(tmp_path, pack, member, message):
    (tmp_path / "mine").write_text("mine")
    with pytest.raises(InputError, match=message):
        held(tmp_path, pack([*TWO, member]))
    assert (tmp_path / "mine").read_text() == "mine"


def test_a_cut_or_joined_tar_is_refused(tmp_path):
    whole = tar(TWO)
    cut = [whole[:size] for size in (1024, 1100, 1536, 2048)]
    damaged = whole[:1024] + b"?" + whole[1025:]
    for content in (*cut, damaged, gzip.compress(cut[0]), gzip.compress(whole)[:-4], whole + whole):
        with pytest.raises(InputError, match="truncated or damaged"):
            held(tmp_path, content)


def test_copies_of_links_count_towards_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 25_000)
    with pytest.raises(InputError, match="expands to"):
        held(tmp_path, zip_([("a", FILE, "1" * 10_000), ("b", SOFT, "a"), ("c", SOFT, "a")]))
