# Needs the journal, or the files that `data:` names. Makes the runs table.


rule collect:
    """Parse the runs, and keep one good record for each slot."""
    input:
        wiring.before_collect,
    output:
        report(paths.runs("{experiment}"), category="Runs", labels={"experiment": "{experiment}"}),
    log:
        paths.logs / "{experiment}" / "collect.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/collect.py"
