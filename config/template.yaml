# Try this with `npgene check config.yaml`, then run it with `npgene run config.yaml`.
# Paths are relative to the folder that you run npgene in.

# A table, a GEO, R, h5ad or 10x file, or a folder or archive with a file for each sample.
expression: counts.tsv

# counts or log_counts (made log2(CPM + 1)), linear (made log2(x + 1)), log or other (as they are).
scale: counts

# One row per sample. Leave it out where the expression file carries the labels.
samples: samples.tsv

contrasts:
  tumour:                 # names the folder of results
    column: tissue        # the column of labels
    protected: Tumour     # the class that it is the grave mistake to miss
    # other: [Normal]     # default: every other labelled sample
    # where: {cell_type: T}
    # costs: {protected: 10, other: 1}
    # prevalence: 0.02    # where the rule will be used, for predictive values
    # rule_in: 0.05       # a second threshold, which calls at most this share of Normal a Tumour
  # relapse: {time: rfs_months, event: rfs_status, within: 60}

# The type I errors to rank at. Each needs about 2 / alpha protected samples.
alpha: [0.05]

# Samples set aside to certify the recommended rule. `auto` needs 100 protected samples in all at
# alpha 0.05, 48 at 0.1 and 25 at 0.2. Without this key there is a ranking and a panel, and no rule.
holdout: auto             # or cross, {fraction: 0.5}, {column: cohort, value: validation}

# The genes of the rule. `candidates: assay_genes.txt` limits them; `panel: false` turns it off.
# panel: {size: auto, max_size: 20, include: [ESR1]}
# covariates: [age, grade]   # always in the panel
# signatures: {GGI: ggi.tsv} # a gene and a published weight on each line
# certify: [ERBB2]        # genes or sets to certify whatever their rank

# gene_sets: {files: [hallmark.gmt]}

# Where one donor gives several rows: cells, replicates, or tumour and normal.
# subject: patient

# Bulk counts are normalised by the median of ratios. For plain CPM:
# normalise: library

# Where samples come from several plates or runs.
# batch: plate

# Laboratories, platforms or studies. Rules are aligned to each, and each is left out in turn.
# site: centre

# Symbols for probes or Ensembl identifiers: a two-column table, a GEO platform file or a GTF.
# annotation: GPL570.annot.gz

# Only if npgene asks for them, or the values are not in an AnnData's X:
# layer: counts
# sample_column: sample_id
# feature_column: gene_name
# orientation: genes_in_rows

# The defaults:
# genes: {scorer: auto, max_missing: 0.2}
# delta: 0.05             # the chance that certification is allowed to fail
# rank_by: expected_type2_error
# splits: 11
# permutations: auto      # 0 turns q-values off
# top: 5                  # genes, and sets, to certify beside the panel
# shards: 1               # ranking jobs per contrast
# seed: 0
# outdir: results
