# A plan is what the study wants, less what the journal has. The driver makes the first one, unless
# a build must come first. More rounds follow only where results or time limits decide what is left.


rule build:
    """Compile the probe, run the experiment's `build`, and list what it was built from."""
    output:
        sources=paths.sources("{experiment}"),
    log:
        paths.logs / "{experiment}" / "build.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/build.py"


checkpoint design:
    """Plan a round. The experiment is done when a plan is empty."""
    input:
        build_or_last_round,
    output:
        plan=paths.plan("{experiment}", "{round}"),
    log:
        paths.logs / "{experiment}" / "design-{round}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/design.py"
