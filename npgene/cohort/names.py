"""What a name says of its row: that it repeats another, or that it is no gene."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from npgene.arrays import Bools, Ints

# Rows that are left out on reading, also of the library size.
LEFT_OUT = {
    "summary rows left out": r"(X?__|N_)?(no_feature|ambiguous|too_low_aQual|not_aligned"
    r"|alignment_not_unique)|N_(unmapped|multimapping|noFeature)|(?i:(grand )?totals?:?)|Sum",
    "decoys and contaminants left out": r"(REV__|CON__|rev_[a-z]{2}\||Cont_|(?i:contam_|decoy_)).*",
}
# Rows that stay in the data and get no rank. In the fly, `y`, `os` and `rin` are genes.
CONTROL = (
    r"AFFX-.*|ERCC[-_.]\d{5}|SIRV\d+|(POS|NEG)_[A-H](\(.*\))?|NegPrb.*|NegControl.*|BLANK_\d+"
    r"|DarkCorner.*|GE_BrightCorner|\(.\)E1A_.*"
)
ANNOTATION = (
    r"(?i:(.*[_. ])?(status|code|label|stage|grade|batch|age|days|months|years)"
    r"|(age|days|os|pfs|dfs|dss|rfs|is|has)[_. ].*|group|class|target|condition|sex|gender|time"
    r"|event|outcome|response|responder|bmi|(tumou?r[_. ])?(purity|size)|diagnosis|subtype|cluster"
    r"|tissue|site|plate|treatment|survival|smoker|smoking)|OS|PFS|DFS|RFS|RIN"
)
ACCESSION = (
    r"ENS[A-Z]*\d{6,}.*|[\d.]+|[NX][MRP]_\d+.*|\d+(_[a-z])?_at|ILMN_\d+|cg\d{8}|OID\d+|FBgn\d+"
    r"|([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-;].*)?"
)
# Headings of gene symbols, in lower case and without punctuation.
SYMBOLS = re.compile(
    r"alias|(hgnc|hugo|mgi|ncbi|official)?(gene)?symbols?|(feature|(external)?gene)names?|genes?"
)


def matching(names: Sequence[str] | np.ndarray, *patterns: str) -> Bools:
    """Which names match one of these regular expressions in full."""
    text = names if isinstance(names, pa.Array) else pa.array(names, pa.large_string())
    return pc.match_substring_regex(text, f"^({'|'.join(patterns)})$").to_numpy(False)


def stem(name: str) -> str:
    """The name as its file had it, before `make_unique`."""
    before, _, copy = name.rpartition("~")
    return before if before and copy.isdigit() else name


def make_unique(names: list[str]) -> list[str]:
    """The second `TP53` becomes `TP53~2`, which no Ensembl version or real symbol resembles."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    last: dict[str, int] = {}
    unique = []
    for name in names:
        copy = last.get(name, 0) + 1
        while copy > 1 and f"{name}~{copy}" in taken:
            copy += 1
        last[name] = copy
        unique.append(name if copy == 1 else f"{name}~{copy}")
    return unique


def repeated(genes: pd.Index) -> Bools:
    """The genes whose name their file has more than once."""
    if genes.inferred_type != "string":
        return np.zeros(len(genes), bool)
    copies = matching(genes.to_numpy(), r".+~\d+")
    if not copies.any():
        return np.zeros(len(genes), bool)
    return copies | genes.isin([stem(name) for name in genes[copies]])


def namesakes(genes: pd.Index, rows: Ints) -> Ints:
    """These rows, and those that have the same name in their file."""
    stems = {stem(str(name)) for name in genes[rows]}
    same_name = [i for i in np.flatnonzero(repeated(genes)) if stem(genes[i]) in stems]
    return np.union1d(rows, same_name).astype(np.int64)


def order_of(genes: pd.Index) -> str:
    """A digest of the names, by which a file with the same rows in the same order is known."""
    return hashlib.sha256("\n".join(map(str, genes.tolist())).encode()).hexdigest()[:16]
