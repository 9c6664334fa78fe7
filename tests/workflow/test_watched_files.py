"""Reruns, checksums and the memory estimate see the files that the readers open."""

import gzip
import os

import pytest

from npgene.io import archives
from npgene.pipeline.config import shared
from npgene.pipeline.steps.prepare import _checksums


@pytest.fixture
def linked(tmp_path):
    """Links to samples' folders, whose files have one size and time."""
    (folder := tmp_path / "linked").mkdir()
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "quant.sf").write_text(name)
        os.utime(tmp_path / name / "quant.sf", (1e9, 1e9))
    for name in "ab":
        (folder / name).symlink_to(f"../{name}")
    (folder / "up").symlink_to(".")
    (folder / "itself").symlink_to("itself")
    (folder / ".hidden").write_text("")
    return folder


def relink(folder, **targets):
    for name, target in targets.items():
        (folder / name).unlink()
        (folder / name).symlink_to(f"../{target}")


def test_the_workflow_and_the_reader_find_the_same_files(linked):
    assert archives.files_in(linked) == [linked / "a/quant.sf", linked / "b/quant.sf"]
    (linked / "1/2/3/4/5").mkdir(parents=True)
    for name in ("1/2/3/4/read", "1/2/3/4/5/unread"):
        (linked / name).write_text("")
    assert set(shared().files_read(linked)) == set(archives.files_in(linked))
    (linked / ".zgroup").write_text("")
    assert {".zgroup", "unread"} < {file.name for file in shared().files_read(linked)}


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: (folder / "../a/quant.sf").write_text("x"),
        lambda folder: (folder / "b").rename(folder / "b2"),
        lambda folder: relink(folder, a="b", b="a"),
        lambda folder: relink(folder, a="c"),
    ],
    ids=["edited", "renamed", "swapped", "pointed elsewhere"],
)
def test_a_change_behind_links_shows(linked, change):
    stamp, checksums = shared().stamp(linked), _checksums([linked])
    change(linked)
    assert shared().stamp(linked) != stamp and _checksums([linked]) != checksums


def test_the_lists_beside_a_matrix_market_file_are_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own = ["A_matrix.mtx.gz", "A_features.tsv.gz", "barcodes.tsv"]
    for name in (*own, "B_features.tsv", "counts.tsv"):
        (tmp_path / name).write_text("")
    (tmp_path / own[0]).write_bytes(gzip.compress(b"%%MatrixMarket matrix"))
    for expected in (own, ["counts.tsv"]):
        assert [path for _, path in shared().input_files({"expression": expected[0]})] == expected
