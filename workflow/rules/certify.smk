rule certify:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
        ranked_genes=rules.merge_genes.output.ranked,
        ranked_sets=with_sets(rules.merge_sets.output.ranked),
        sets=with_sets(rules.match_sets.output.sets),
    output:
        table=with_holdout(
            report(OUT / "{contrast}/certified.tsv", "../report/certified.rst", "{contrast}")
        ),
        classifiers=with_holdout(directory(OUT / "{contrast}/classifiers")),
        showcase=WORK / "contrasts/{contrast}/showcase.json",
    log:
        LOGS / "{contrast}/certify.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes(per_gb=2),
    params:
        settings=ranking_settings,
        choice=lambda wildcards: chosen("top", "layer"),
        scorers={"gene": SETTINGS["genes"]["scorer"], "set": GENE_SETS.get("scorer")},
        version=VERSION,
    script:
        "../../scripts/certify.py"
