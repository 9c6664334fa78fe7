"""One cohort, written in every layout.

Each of `WRITERS` takes a folder, the values (a DataFrame of genes × samples) and the labels (a
Series by sample), and returns the expression file and the sample sheet, or None where the
expression file carries the labels. The labels are always in the column `class`.
"""

import csv
import gzip
import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import io, sparse


def example():
    """Values and labels with awkward names. The values are exact in float32."""
    genes = ["TP53", "NA", "nan", "HLA-A", "7SK", "None", "C1orf112", "MYC", "ESR1"]
    samples = ["01005", "TCGA-A1", "s3", "s_4", "1.10", "s6"]
    rng = np.random.default_rng(0)
    values = rng.poisson(300, (9, 6)) / 4 * (rng.random((9, 6)) < 0.7)
    labels = ["Tumor", "None", "None", "Tumor", "Tumor", "None"]
    return pd.DataFrame(values, genes, samples), pd.Series(labels, samples)


def _frame(labels):
    """The sheet, in another order than the samples, so that a join by position would show."""
    return pd.DataFrame({"sample": labels.index, "class": labels.to_numpy()}).iloc[::-1]


def _sheet(folder, labels):
    _frame(labels).to_csv(folder / "samples.tsv", sep="\t", index=False)
    return folder / "samples.tsv"


def _text(values, corner="gene", sep="\t", **options):
    return values.to_csv(sep=sep, index_label=corner, lineterminator="\n", **options)


def _save(path, text):
    data = text.encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def delimited(folder, values, labels, name, **options):
    return _save(folder / name, _text(values, **options)), _sheet(folder, labels)


def samples_in_rows(folder, values, labels):
    return _save(folder / "x.csv", _text(values.T, "", ",")), _sheet(folder, labels)


def labels_in_table(folder, values, labels):
    table = values.T
    table.insert(2, "class", labels)
    return _save(folder / "x.tsv", _text(table, "sample_id")), None


def european_excel(folder, values, labels):
    padding = ";" * values.shape[1]
    text = f"\ufeffCounts, 2024{padding}\n{padding}\n{_text(values, sep=';', decimal=',')}\n"
    sheet = "\ufeff" + _frame(labels).to_csv(sep=";", index=False, lineterminator="\r\n")
    return _save(folder / "x.csv", text.replace("\n", "\r\n")), _save(folder / "s.csv", sheet)


def r_write_table(folder, values, labels, sep):
    mangled = [re.sub(r"^(?=\d)", "X", name).replace("-", ".") for name in values.columns]
    options = {"sep": sep, "index_label": False, "quoting": csv.QUOTE_NONNUMERIC}
    values.set_axis(mangled, axis=1).to_csv(folder / "x.txt", **options)
    labels.rename("class").to_frame().to_csv(folder / "s.txt", **options)
    return folder / "x.txt", folder / "s.txt"


def xlsx(folder, values, labels):
    values.to_excel(folder / "x.xlsx", startrow=2, startcol=1)
    _frame(labels).to_excel(folder / "s.xlsx", index=False)
    return folder / "x.xlsx", folder / "s.xlsx"


def parquet(folder, values, labels, transpose):
    (values.T if transpose else values).to_parquet(folder / "x.parquet")
    _frame(labels).to_parquet(folder / "s.parquet", index=False)
    return folder / "x.parquet", folder / "s.parquet"


def featurecounts(folder, values, labels):
    places = {"Chr": "1;1", "Start": "10;90", "End": "50;140", "Strand": "+;+", "Length": 92}
    counts = values.rename(columns=lambda s: f"/data/{s}/{s}Aligned.sortedByCoord.out.bam")
    table = pd.concat([pd.DataFrame(places, values.index), counts], axis=1)
    text = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf" \n'
    return _save(folder / "x.txt", text + _text(table, "Geneid")), _sheet(folder, labels)


def htseq(folder, values, labels):
    summary = pd.DataFrame(1e6, ["__no_feature", "__ambiguous", "__too_low_aQual"], values.columns)
    return delimited(folder, pd.concat([values, summary]), labels, "x.tsv", corner="")


def star(folder, values, labels):
    summary = pd.DataFrame(1e6, ["N_unmapped", "N_multimapping", "N_noFeature"], values.columns)
    return delimited(folder, pd.concat([summary, values]), labels, "x.tab")


def nf_core(folder, values, labels):
    table = values.copy()
    table.insert(0, "gene_name", [f"symbol{i}" for i in range(len(values))])
    return delimited(folder, table, labels, "x.tsv", corner="gene_id")


def cbioportal(folder, values, labels):
    table = values.copy()
    table.insert(0, "Entrez_Gene_Id", range(1, len(values) + 1))
    sheet = _frame(labels).rename(columns={"sample": "SAMPLE_ID"})
    sheet.insert(0, "PATIENT_ID", [f"P{i // 2}" for i in range(len(sheet))])
    top = "#Patient Identifier\tSample Identifier\tClass\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    return (
        _save(folder / "data_mrna.txt", _text(table, "Hugo_Symbol")),
        _save(folder / "clinical.txt", top + sheet.to_csv(sep="\t", index=False)),
    )


def gct_12(folder, values, labels):
    table = values.copy()
    table.insert(0, "Description", "na")
    codes, classes = pd.factorize(labels[values.columns])
    cls = f"{len(codes)} {len(classes)} 1\n# {' '.join(classes)}\n{' '.join(map(str, codes))}\n"
    text = f"#1.2\n{len(values)}\t{values.shape[1]}\n{_text(table, 'NAME')}"
    return _save(folder / "x.gct", text), _save(folder / "x.cls", cls)


def gct_13(folder, values, labels):
    table = values.copy()
    table.insert(0, "is_landmark", 1)
    header, body = _text(table, "id").split("\n", 1)
    classes = "\t".join(["class", "na", *labels[values.columns]])
    text = f"#1.3\n{len(values)}\t{values.shape[1]}\t1\t1\n{header}\n{classes}\n{body}"
    return _save(folder / "x.gct", text), None


def geo(folder, values, labels):
    def row(field, cells):
        return f"!Sample_{field}\t" + "\t".join(f'"{cell}"' for cell in cells) + "\n"

    # Every other sample lists its characteristics the other way round.
    pairs = [
        (f"class: {label}", "age: 50")[:: 1 if i % 2 else -1]
        for i, label in enumerate(labels[values.columns])
    ]
    text = (
        '!Series_title\t"A series"\n\n'
        + row("title", (f"biopsy {name}" for name in values.columns))
        + row("geo_accession", values.columns)
        + "".join(row("characteristics_ch1", cells) for cells in zip(*pairs, strict=True))
        + "!series_matrix_table_begin\n"
        + _text(values, "ID_REF", quoting=csv.QUOTE_NONNUMERIC)
        + "!series_matrix_table_end\n"
    )
    return _save(folder / "GSE1_series_matrix.txt.gz", text), None


def annotated(folder, values, labels, name, convert):
    import anndata

    data = anndata.AnnData(
        convert(values.to_numpy().T),
        obs=pd.DataFrame({"class": pd.Categorical(labels[values.columns])}, values.columns),
        var=pd.DataFrame(index=values.index),
    )
    save_anndata(data, folder / name)
    return folder / name, None


def save_anndata(data, path):
    import anndata

    with (
        warnings.catch_warnings(action="ignore"),  # about coming defaults of the writers
        anndata.settings.override(allow_write_nullable_strings=True),
    ):
        (data.write_zarr if path.suffix == ".zarr" else data.write_h5ad)(path)
    return path


def tenx(folder, values, labels, version):
    target = folder / "matrix"
    target.mkdir()
    features = [[gene, f"symbol{i}"] for i, gene in enumerate(values.index)]
    matrix = sparse.coo_array(values.to_numpy())  # by gene, where Cell Ranger writes by cell
    if version == 3:
        features = [[*row, "Gene Expression"] for row in features]
        features.append(["CD3", "CD3_TotalSeqB", "Antibody Capture"])
        matrix = sparse.vstack([matrix, np.full((1, values.shape[1]), 9.0)], format="csc")
    io.mmwrite(folder / "entries.mtx", matrix, symmetry="general")
    gz, name = (".gz", "features") if version == 3 else ("", "genes")
    _save(target / f"matrix.mtx{gz}", (folder / "entries.mtx").read_text())
    _save(target / f"{name}.tsv{gz}", "".join("\t".join(row) + "\n" for row in features))
    _save(target / f"barcodes.tsv{gz}", "\n".join(values.columns) + "\n")
    return target, _sheet(folder, labels)


WRITERS = {
    "tsv": partial(delimited, name="x.tsv"),
    "csv": partial(delimited, name="x.csv", sep=","),
    "csv_all_quoted": partial(delimited, name="x.txt", sep=",", quoting=csv.QUOTE_ALL),
    "gzip": partial(delimited, name="x.gz"),
    "samples_in_rows": samples_in_rows,
    "labels_in_table": labels_in_table,
    "european_excel": european_excel,
    "r_tabs": partial(r_write_table, sep="\t"),
    "r_spaces": partial(r_write_table, sep=" "),
    "xlsx": xlsx,
    "parquet": partial(parquet, transpose=False),
    "parquet_samples_in_rows": partial(parquet, transpose=True),
    "featurecounts": featurecounts,
    "htseq": htseq,
    "star": star,
    "nf_core": nf_core,
    "cbioportal": cbioportal,
    "gct_1.2": gct_12,
    "gct_1.3": gct_13,
    "geo": geo,
    "h5ad_dense": partial(annotated, name="x.h5ad", convert=np.ascontiguousarray),
    "h5ad_csr": partial(annotated, name="x.h5ad", convert=sparse.csr_matrix),
    "h5ad_csc": partial(annotated, name="x.h5ad", convert=sparse.csc_matrix),
    "zarr_dense": partial(annotated, name="x.zarr", convert=np.ascontiguousarray),
    "zarr_csr": partial(annotated, name="x.zarr", convert=sparse.csr_matrix),
    "10x_v2": partial(tenx, version=2),
    "10x_v3": partial(tenx, version=3),
}
SPARSE = {"h5ad_csr", "h5ad_csc", "zarr_csr", "10x_v2", "10x_v3"}
