# `version` stands for the journal, or for the files that `data:` names. The driver rewrites it when
# they, or the experiment's settings, have changed.


rule collect:
    """Parse the runs, and keep one good record for each slot."""
    input:
        version=paths.version("{experiment}"),
        jobs=jobs_run,
    output:
        runs=report(
            paths.runs("{experiment}"), category="Runs", labels={"experiment": "{experiment}"}
        ),
    log:
        paths.logs / "{experiment}" / "collect.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/collect.py"
