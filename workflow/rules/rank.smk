rule rank_genes:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
    output:
        shard=WORK / "contrasts/{contrast}/genes_{shard}.npz",
    log:
        LOGS / "{contrast}/rank_genes_{shard}.log",
    conda:
        "../envs/npgene.yaml"
    threads: shard_threads
    resources:
        mem_mb=memory,
        runtime=ranking_minutes(SETTINGS["genes"]["scorer"]),
    params:
        settings=ranking_settings,
        scorer=SETTINGS["genes"]["scorer"],
        shards=len(SHARDS),
        version=VERSION,
    script:
        "../../scripts/rank_genes.py"


rule rank_sets:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
        sets=rules.match_sets.output.sets,
    output:
        shard=WORK / "contrasts/{contrast}/sets_{shard}.npz",
    log:
        LOGS / "{contrast}/rank_sets_{shard}.log",
    conda:
        "../envs/npgene.yaml"
    threads: shard_threads
    resources:
        mem_mb=memory,
        runtime=ranking_minutes(GENE_SETS.get("scorer"), work=30),
    params:
        settings=ranking_settings,
        sets=set_settings(),
        shards=len(SHARDS),
        version=VERSION,
    script:
        "../../scripts/rank_sets.py"


rule merge_genes:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
        shards=expand(rules.rank_genes.output.shard, shard=SHARDS, allow_missing=True),
    output:
        table=report(OUT / "{contrast}/genes.tsv", "../report/genes.rst", "{contrast}"),
        samples=report(OUT / "{contrast}/samples.tsv", "../report/samples.rst", "{contrast}"),
        ranked=WORK / "contrasts/{contrast}/genes.parquet",
        chance=WORK / "contrasts/{contrast}/genes_chance.parquet",
    log:
        LOGS / "{contrast}/merge_genes.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes(per_gb=0.5),
    params:
        settings=ranking_settings,
        version=VERSION,
    script:
        "../../scripts/merge_genes.py"


rule merge_sets:
    input:
        sets=rules.match_sets.output.sets,
        shards=expand(rules.rank_sets.output.shard, shard=SHARDS, allow_missing=True),
    output:
        table=report(OUT / "{contrast}/gene_sets.tsv", "../report/gene_sets.rst", "{contrast}"),
        ranked=WORK / "contrasts/{contrast}/sets.parquet",
        chance=WORK / "contrasts/{contrast}/sets_chance.parquet",
    log:
        LOGS / "{contrast}/merge_sets.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes(per_gb=0.1),
    params:
        settings=ranking_settings,
        version=VERSION,
    script:
        "../../scripts/merge_sets.py"
