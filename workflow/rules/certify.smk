rule certify:
    input:
        cohort=rules.prepare.output.cohort,
        samples=rules.split_samples.output.samples,
        ranked=[each.ranked for each in RANKED],
        chance=[each.chance for each in RANKED],
        panel=rules.select_panel.output.panel if SETTINGS["panel"] else [],
        sets=with_sets(rules.match_sets.output.sets),
        recipe=recipe(
            "{contrast}/certify",
            "certify:certify",
            options=options_for("genes", "gene_sets", "panel", "certify"),
        ),
    output:
        table=with_holdout(
            report(OUT / "{contrast}/certified.tsv", "../report/certified.rst", "{contrast}")
        ),
        classifiers=with_holdout(directory(OUT / "{contrast}/classifiers")),
        samples=report(OUT / "{contrast}/samples.tsv", "../report/samples.rst", "{contrast}"),
        by_batch=with_holdout(
            OUT / "{contrast}/certified_by_batch.tsv"
            if {"batch", "cohorts"} & set(SETTINGS)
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
