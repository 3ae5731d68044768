# Needs the study and the journal. Makes a round's batches: what is wanted, less what is there.


rule build:
    """Compile the probe, and run the experiment's `build`."""
    output:
        paths.rounds / "{experiment}" / "built",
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
        wiring.before_round,
    output:
        paths.round("{experiment}", "{round}") / "plan.json",
    log:
        paths.logs / "{experiment}" / "design-{round}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
    script:
        "../scripts/design.py"
