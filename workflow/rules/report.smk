FINDINGS = {
    "samples": rules.split_samples.output.samples,
    "ranked_genes": rules.merge_genes.output.ranked,
    "ranked_sets": with_sets(rules.merge_sets.output.ranked),
    "genes_chance": rules.merge_genes.output.chance,
    "sets_chance": with_sets(rules.merge_sets.output.chance),
    "showcase": rules.certify.output.showcase,
}


rule plots:
    input:
        **FINDINGS,
    output:
        plots=report(
            directory(OUT / "{contrast}/plots"),
            "../report/plots.rst",
            "{contrast}",
            patterns=["{plot}.png"],
        ),
    log:
        LOGS / "{contrast}/plots.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes(per_gb=0.2),
    params:
        settings=ranking_settings,
        version=VERSION,
    script:
        "../../scripts/plots.py"


rule report:
    input:
        **FINDINGS,
        cohort=rules.prepare.output.cohort,
        plots=rules.plots.output.plots,
        checksums=rules.prepare.output.checksums,
        set_checksums=with_sets(rules.match_sets.output.checksums),
    output:
        page=report(OUT / "{contrast}/report.html", "../report/report.rst", "{contrast}"),
        provenance=OUT / "{contrast}/provenance.json",
    log:
        LOGS / "{contrast}/report.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes(per_gb=0.2),
    params:
        settings=ranking_settings,
        config=settings_of_one_contrast,
        version=VERSION,
    script:
        "../../scripts/report.py"
