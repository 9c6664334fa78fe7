"""TCGA barcodes: 12 characters name the patient, 15 or 16 the sample and 28 the aliquot."""

import re
from collections import defaultdict

from npgene.cohort.labels import DISAGREE
from npgene.cohort.names import make_unique

_BARCODE = re.compile(r"TCGA[-._]\w\w[-._]\w{4}([-._]\d\d\w?([-._]\w+)*)?(~\d+)?", re.I)
_PATIENT = 12
_TISSUES = {"0": "Tumour", "1": "Normal", "2": "Control"}  # by the 14th character


def are_barcodes(names: list[str]) -> bool:
    """Whether most are barcodes, judging by up to 100 evenly spaced names."""
    some = names[:: len(names) // 100 + 1]
    return 2 * sum(bool(_BARCODE.fullmatch(name)) for name in some) > len(some)


def barcode_columns(samples: list[str]) -> dict[str, list[str]]:
    codes = list(map(_code, samples)) if are_barcodes(samples) else []
    if not any(code[_PATIENT:] for code in codes):
        return {}
    return {
        "tcga_patient": [
            code[:_PATIENT] or name for code, name in zip(codes, samples, strict=True)
        ],
        "tcga_tissue": [_TISSUES.get(code[13:14], "") for code in codes],
    }


def rows_by_barcode(identifiers: list[str], samples: list[str]) -> dict[str, list[int]]:
    """Each sample's rows of a sheet. A patient's row describes their tumour alone."""
    of_patient = defaultdict(list)
    for row, code in enumerate(map(_code, identifiers)):
        of_patient[code[:_PATIENT]].append((row, code))
    found = {}
    for sample in samples:
        own = _code(sample)
        if own:
            may_be_tumour = own[13:14] in ("", "0")
            rows = [
                row
                for row, code in of_patient[own[:_PATIENT]]
                if (code.startswith(own) or own.startswith(code))
                and (len(code) > _PATIENT or may_be_tumour)
            ]
        else:
            rows = [row for row, name in enumerate(identifiers) if name == sample]
        if rows:
            found[sample] = rows
    return found


def one_cell(cells: list[str]) -> str:
    """What several rows say. If they disagree, the column is refused once it is used."""
    said = sorted(set(cells) - {""})
    return DISAGREE + " | ".join(said) if len(said) > 1 else "".join(said)


def tidy_gdc(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    """GDC writes `--` for a missing value, and may have two files of one sample."""
    if {"File ID", "File Name", "Sample ID"} <= set(columns):
        samples = make_unique([cell.split(",")[0] for cell in columns["Sample ID"]])
        return columns | {"Sample ID": samples}
    if any(name.endswith("submitter_id") for name in columns):
        return {name: ["" if c == "--" else c for c in cells] for name, cells in columns.items()}
    return columns


def _code(name: str) -> str:
    """A barcode in its standard spelling; "" if the name is not one."""
    if not _BARCODE.fullmatch(name):
        return ""
    return re.sub("[._]", "-", name.upper()).partition("~")[0]
