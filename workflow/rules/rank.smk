rule rank_genes:
    input:
        **checked_study(
            "{contrast}/rank_genes_{shard}",
            "rank:rank",
            options=options_for("genes"),
            shards=len(SHARDS),
        ),
        sets=[],
    output:
        shard=WORK / "contrasts/{contrast}/genes_{shard}.npz",
    log:
        LOGS / "{contrast}/rank_genes_{shard}.log",
    conda:
        "../envs/npgene.yaml"
    threads: shard_threads
    resources:
        **MEMORY,
        runtime=ranking_minutes("genes"),
    script:
        "../../scripts/step.py"


use rule rank_genes as rank_sets with:
    input:
        **checked_study(
            "{contrast}/rank_sets_{shard}",
            "rank:rank",
            options=options_for("gene_sets"),
            stamps=SET_STAMPS,
            shards=len(SHARDS),
        ),
        sets=rules.match_sets.output.sets,
    output:
        shard=WORK / "contrasts/{contrast}/sets_{shard}.npz",
    log:
        LOGS / "{contrast}/rank_sets_{shard}.log",
    resources:
        **MEMORY,
        runtime=ranking_minutes("gene_sets", work=30),


rule merge_genes:
    input:
        **checked_study("{contrast}/merge_genes", "rank:merge", options=options_for("genes")),
        sets=[],
        shards=expand(rules.rank_genes.output.shard, shard=SHARDS, allow_missing=True),
    output:
        table=report(OUT / "{contrast}/genes.tsv", "../report/genes.rst", "{contrast}"),
        ranked=WORK / "contrasts/{contrast}/genes.parquet",
        chance=WORK / "contrasts/{contrast}/genes_chance.parquet",
    log:
        LOGS / "{contrast}/merge_genes.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        **MEMORY,
        runtime=minutes(per_gb=0.5),
    script:
        "../../scripts/step.py"


use rule merge_genes as merge_sets with:
    input:
        **checked_study(
            "{contrast}/merge_sets",
            "rank:merge",
            options=options_for("gene_sets"),
            stamps=SET_STAMPS,
        ),
        sets=rules.match_sets.output.sets,
        shards=expand(rules.rank_sets.output.shard, shard=SHARDS, allow_missing=True),
    output:
        table=report(OUT / "{contrast}/gene_sets.tsv", "../report/gene_sets.rst", "{contrast}"),
        ranked=WORK / "contrasts/{contrast}/sets.parquet",
        chance=WORK / "contrasts/{contrast}/sets_chance.parquet",
    log:
        LOGS / "{contrast}/merge_sets.log",


# What the kinds of feature in this run are ranked into.
RANKED = [rules.merge_genes.output, *with_sets([rules.merge_sets.output])]
