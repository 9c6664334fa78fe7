rule leave_out_sites:
    input:
        **checked_study(
            "{contrast}/leave_out_sites",
            "left_out:leave_out",
            options=options_for("genes", "gene_sets", "panel", "certify"),
            stamps=SET_STAMPS + stamps(*LISTS),
        ),
        sets=with_sets(rules.match_sets.output.sets),
        lists=LISTS,
    output:
        table=report(OUT / "{contrast}/left_out.tsv", "../report/left_out.rst", "{contrast}"),
        left_out=WORK / "contrasts/{contrast}/left_out.parquet",
    log:
        LOGS / "{contrast}/leave_out_sites.log",
    conda:
        "../envs/npgene.yaml"
    threads: shard_threads
    resources:
        **MEMORY,
        runtime=minutes(per_gb=30),
    script:
        "../../scripts/step.py"


rule certify:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
        ranked=[each.ranked for each in RANKED],
        chance=[each.chance for each in RANKED],
        panel=rules.select_panel.output.panel if SETTINGS["panel"] else [],
        left_out=with_holdout(
            rules.leave_out_sites.output.left_out if {"site", "cohorts"} & set(SETTINGS) else []
        ),
        sets=with_sets(rules.match_sets.output.sets),
        signatures=signature_files(SETTINGS),
        recipe=recipe(
            "{contrast}/certify",
            "certify:certify",
            stamps=stamps(*signature_files(SETTINGS)),
            options=options_for("genes", "gene_sets", "panel", "certify"),
        ),
    output:
        table=with_holdout(
            report(OUT / "{contrast}/certified.tsv", "../report/certified.rst", "{contrast}")
        ),
        classifiers=with_holdout(directory(OUT / "{contrast}/classifiers")),
        samples=report(OUT / "{contrast}/samples.tsv", "../report/samples.rst", "{contrast}"),
        comparison=with_holdout(OUT / "{contrast}/comparison.tsv"),
        signatures=OUT / "{contrast}/signatures.tsv" if signature_files(SETTINGS) else [],
        by_batch=with_holdout(
            OUT / "{contrast}/certified_by_batch.tsv"
            if {"batch", "site", "cohorts"} & set(SETTINGS)
            else []
        ),
        findings=WORK / "contrasts/{contrast}/findings.zip",
    log:
        LOGS / "{contrast}/certify.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        **MEMORY,
        runtime=minutes(per_gb=2),
    script:
        "../../scripts/step.py"
