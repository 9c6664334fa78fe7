rule select_panel:
    input:
        **checked_study(
            "{contrast}/select_panel",
            "panel:select",
            options=options_for("panel"),
            stamps=stamps(*candidates_file(SETTINGS)),
        ),
        candidates=candidates_file(SETTINGS),
    output:
        members=report(OUT / "{contrast}/panel.tsv", "../report/panel.rst", "{contrast}"),
        curve=report(OUT / "{contrast}/panel_curve.tsv", "../report/panel.rst", "{contrast}"),
        panel=WORK / "contrasts/{contrast}/panel.json",
    log:
        LOGS / "{contrast}/select_panel.log",
    conda:
        "../envs/npgene.yaml"
    threads: 1
    resources:
        **MEMORY,
        runtime=minutes(per_gb=1),
    script:
        "../../scripts/step.py"
