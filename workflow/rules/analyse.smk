# Needs runs tables. Makes each analysis's folder. The same rules serve every method.
# An empty `mpi` keeps the Slurm plugin from starting a job through srun, without SLURM_CONF.
from varimap.pipeline.jobs import TRIES


rule fit_part:
    """One share of a heavy fit, so that a cluster can spread it over jobs."""
    input:
        wiring.before_part,
    output:
        paths.step("{analysis}", "part-{part}.json"),
    log:
        paths.logs / "{analysis}" / "fit-{part}.log",
    retries: TRIES - 1 if IS_DRIVER else 0
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=wiring.attempt,
        mem_mb=wiring.memory,
        mpi="",
    script:
        "../scripts/fit_part.py"


rule fit:
    """Write the tables and the model."""
    input:
        wiring.before_fit,
    output:
        paths.step("{analysis}", "fit.json"),
    log:
        paths.logs / "{analysis}" / "fit.log",
    retries: TRIES - 1 if IS_DRIVER else 0
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=wiring.attempt,
        mem_mb=wiring.memory,
        mpi="",
    script:
        "../scripts/fit.py"


rule cross_validate:
    """Measure the error on configurations that the model has not seen."""
    input:
        wiring.before_cross_validate,
    output:
        paths.step("{analysis}", "cross_validate.json"),
    log:
        paths.logs / "{analysis}" / "cross_validate.log",
    retries: TRIES - 1 if IS_DRIVER else 0
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=wiring.attempt,
        mem_mb=wiring.memory,
        mpi="",
    script:
        "../scripts/cross_validate.py"


rule plot:
    """Draw the figures and state the findings, from the saved tables alone."""
    input:
        wiring.before_plot,
    output:
        report(paths.findings("{analysis}"), category="Findings", labels={"analysis": "{analysis}"}),
    log:
        paths.logs / "{analysis}" / "plot.log",
    retries: TRIES - 1 if IS_DRIVER else 0
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=wiring.attempt,
    script:
        "../scripts/plot.py"
