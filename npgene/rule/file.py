"""A rule's JSON file, and the earlier formats that must still open."""

import os
import shutil
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from npgene.arrays import Floats
from npgene.errors import InputError
from npgene.io.files import reading

FORMAT_VERSION = 3
Probability = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Count = Annotated[int, msgspec.Meta(ge=1)]
Content = dict[str, Any]
_UNKNOWN_SD = 1e30  # of a gene that an earlier format does not describe


def write_rule(rule: Any, path: Path) -> None:
    content = {"format_version": FORMAT_VERSION, **msgspec.structs.asdict(rule)}
    text = msgspec.json.encode(content, enc_hook=lambda numbers: numbers.tolist())
    try:
        _write_whole(path, msgspec.json.format(text, indent=1) + b"\n")
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Nothing there was changed."
        raise type(error)(error.errno, message) from None


def _write_whole(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves what was there."""
    if path.exists() and not path.is_file():  # as /dev/stdout
        path.write_bytes(content)
        return
    path = path.resolve()
    part = path.with_name(f".npgene-{os.urandom(8).hex()}.part")
    try:
        with part.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # a network file system may report a full disk only now
        if path.exists():
            path.open("ab").close()  # a rename alone would replace a write-protected file
            shutil.copymode(path, part)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def read_rule(path: Path, classifier: type, cascade: type) -> Any:
    """One of these two types, whichever the file holds."""
    with reading(path, "a classifier exported by npgene"):
        content = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict)
        version = msgspec.convert(content.get("format_version"), Count)
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}. Upgrade npgene to read it.")
        for step in content.get("cascade", [content]):
            for migration in (_to_format_2, _to_format_3)[version - 1 :]:
                step.update(migration(step))
        kind = cascade if "cascade" in content else classifier
        return msgspec.convert(content, kind, dec_hook=_numbers)


def _numbers(_: type, stored: Any) -> Floats:
    return np.array(msgspec.convert(stored, list[float]))


def _to_format_2(content: Content) -> Content:
    """Format 1 has each gene's range in the ranking samples, which spans about four SD."""
    ranges = msgspec.convert(content["input"]["ranges"], dict[str, tuple[float, float]])
    least = 0.05 * msgspec.convert(content["input"]["spread"], float) or 1
    usual = {g: ((a + b) / 2, max((b - a) / 4, least)) for g, (a, b) in ranges.items()}
    own = {gene: usual.pop(gene) for gene in content["genes"] if gene in usual}
    delta = msgspec.convert(content["delta"], Probability)
    return {
        "own_delta": delta / msgspec.convert(content["certified_together"], Count),
        "reference": {"genes": usual, "own": own, "limit": 3},
    }


def _to_format_3(content: Content) -> Content:
    """In format 2 the score takes the platform's values as they are, and the reference has only
    each gene's centre and SD, and a limit on a sample's distance.
    """
    genes, given, reference = content["genes"], content["input"], content["reference"]
    usual = msgspec.convert(reference["own"], dict[str, tuple[float, float]])
    own = [usual.get(gene, (0, _UNKNOWN_SD)) for gene in genes]
    limit, order = reference["limit"], given.get("gene_order")
    # The limit was raised from 1.8 where genes vary together. Format 1's centres are rough.
    dimensions, size = 10 if limit < 2 else 3, content["calibration_size"] if order else 4
    names = {
        "symbols": dict(zip(genes, content.get("symbols", []), strict=False)),
        "files": [{"order": order, "identifiers": {}}] if order else [],
    }
    site = {
        "names": [],
        "scale": given["scale"],
        "zeros_missing": given.get("zeros_missing", False),
        "alignment": {"offset": [0] * len(genes), "gain": [1] * len(genes)},
        "reference": {
            "steady_genes": list(reference["genes"]),
            "steady": _profile(list(reference["genes"].values()), limit, [size], dimensions),
            "own": _profile(own, limit, [], 1),
            "ranges": [_range(centre, sd) for centre, sd in own],
            "namesakes": usual,
        },
    }
    return {
        "evidence": "holdout",
        "input": given | {"merged": given["subject"] is not None, "names": names},
        "sites": [site],
        "distribution": _distribution(content.get("other_class", [])),
    }


def _distribution(other_class: Any) -> Content | None:
    """Format 2 has each gene's mean and SD in the other class alone, and format 1 not even that."""
    pairs = msgspec.convert(other_class, list[tuple[float, float]])
    values = {"means": [mean for mean, _ in pairs], "sds": [sd for _, sd in pairs]}
    classes = [values | {"size": 0}, values | {"size": 1}]
    return {"classes": classes, "protected": 0, "correlations": []} if pairs else None


def _profile(usual: list[Any], limit: float, sizes: list[int], dimensions: int) -> Content:
    if len(usual) < 20:  # then a median is rough
        limit = np.hypot(limit, 6 / max(len(usual), 1) ** 0.5)
    return {
        "centres": [centre for centre, _ in usual],
        "sds": [sd for _, sd in usual],
        "most_distance": float(limit),
        "most_offset": float(limit),
        "group_sizes": sizes,
        "group_means": [[0] * len(usual) for _ in sizes],
        "within": [1] * len(usual),
        "offset_sd": 1,
        "dimensions": dimensions,
    }


def _range(centre: float, sd: float) -> Content:
    """Wide, since the tails are not known. A gene far from 0 is not mostly 0."""
    ties = 0.1 if abs(centre) > 2 * sd else 1
    return {"low": centre - 20 * sd, "high": centre + 20 * sd, "zero": True, "ties": ties}
