rule prepare:
    input:
        files=INPUTS,
        recipe=recipe(
            "prepare",
            "prepare:prepare",
            options=lambda wildcards: staged(SETTINGS, "input"),
            **COHORT,
        ),
    output:
        cohort=directory(WORK / "cohort"),
        checksums=WORK / "cohort_checksums.json",
    log:
        LOGS / "prepare.log",
    conda:
        "../envs/npgene.yaml"
    threads: 4
    resources:
        **MEMORY,
        runtime=minutes(per_gb=3),
    script:
        "../../scripts/step.py"


rule match_sets:
    input:
        cohort=rules.prepare.output.cohort,
        files=GENE_SETS.get("files", []),
        recipe=recipe("match_sets", "prepare:match_sets", stamps=SET_STAMPS),
    output:
        sets=WORK / "gene_sets.parquet",
        checksums=WORK / "gene_sets_checksums.json",
    log:
        LOGS / "match_sets.log",
    priority: 1
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        **MEMORY,
        runtime=minutes(per_gb=0.1),
    script:
        "../../scripts/step.py"


rule split_samples:
    input:
        cohort=rules.prepare.output.cohort,
        sets=with_sets(rules.match_sets.output.sets),
        lists=LISTS,
        recipe=recipe(
            "{contrast}/split_samples",
            "prepare:split_samples",
            options=options_to_check,
            stamps=stamps(*LISTS),
        ),
    output:
        samples=WORK / "contrasts/{contrast}/samples.txt",
    log:
        LOGS / "{contrast}/split_samples.log",
    priority: 1  # a mistake in the config should show before any ranking
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        **MEMORY,
        runtime=minutes(per_gb=0.1),
    script:
        "../../scripts/step.py"
