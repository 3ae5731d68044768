# An analysis turns runs and its settings into a result: it fits, cross-validates and draws. The
# driver rewrites `settings` only when they change. The same rules serve every method.
from varimap.run.jobs import TRIES


rule analyse:
    """A quick analysis."""
    input:
        runs=runs_used,
        results=results_used,
        settings=paths.settings("{analysis}"),
    output:
        folder=with_figures(paths.result("{analysis}")),
        findings=paths.findings("{analysis}"),
    log:
        paths.logs / "{analysis}" / "fit.log",
    wildcard_constraints:
        analysis=one_of(name for name, each in study.analyses.items() if each.is_quick),
    localrule: True
    resources:
        measuring=1,
        driver=1,
    run:
        from varimap.run.analysing import analyse

        analyse(session, wildcards.analysis, log=log[0])


rule fit:
    """A heavier analysis, in a job of its own."""
    input:
        runs=runs_used,
        results=results_used,
        settings=paths.settings("{analysis}"),
        parts=parts,
    output:
        folder=with_figures(paths.result("{analysis}")),
        findings=paths.findings("{analysis}"),
    log:
        paths.logs / "{analysis}" / "fit.log",
    wildcard_constraints:
        analysis=one_of(name for name, each in study.analyses.items() if not each.is_quick),
    retries: TRIES - 1 if IS_DRIVER else 0
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=lambda wildcards, attempt: attempt,
        mem_mb=memory,
        # Otherwise the Slurm plugin starts the job through srun, without SLURM_CONF.
        mpi="",
    script:
        "../scripts/fit.py"


rule fit_part:
    """One share of a very heavy fit, so that a cluster can spread it over jobs."""
    input:
        runs=runs_used,
        settings=paths.settings("{analysis}"),
    output:
        share=directory(paths.part("{analysis}", "{part}")),
    log:
        paths.logs / "{analysis}" / "fit-{part}.log",
    retries: TRIES - 1 if IS_DRIVER else 0
    conda:
        ENVIRONMENT
    resources:
        measuring=1,
        attempt=lambda wildcards, attempt: attempt,
        mem_mb=memory,
        mpi="",
    script:
        "../scripts/fit_part.py"
