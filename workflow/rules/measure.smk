# Appends runs to the journal. No rule declares the journal, so Snakemake never deletes it.
import sys


rule measure:
    """Make one batch of runs. A job that is started again skips those it has recorded."""
    input:
        plan=paths.plan("{experiment}", "{round}"),
    output:
        receipt=paths.receipt("{experiment}", "{round}", "{batch}"),
    log:
        paths.logs / "{experiment}" / "measure-{round}-{batch}.log",
    # Blocks go in order, with the experiments taking turns, and all before any analysis.
    priority: lambda wildcards: 10**9 - 10**5 * job_of(wildcards).block - int(wildcards.batch)
    retries: 3 if IS_DRIVER else 0
    # No environment of ours: the benchmark gets the user's.
    conda:
        lambda wildcards: None
    container:
        None
    # An importing workflow's rules know nothing of `measuring`, so take all the cores from them.
    threads: 10**6 if session.embedding and not session.request.site.submits else 1
    resources:
        measuring=1000,
        mpi=allocation("mpi"),
        nodes=allocation("nodes"),
        tasks=allocation("tasks"),
        tasks_per_node=allocation("tasks_per_node"),
        cpus_per_task=allocation("cpus_per_task"),
        tasks_per_gpu=0,
        # The site's default, not Snakemake's guess from the size of the plan.
        mem_mb=0,
    params:
        python=sys.executable,
        batch=lambda wildcards, input: Path(input.plan).with_name(f"batch-{wildcards.batch}.json"),
    shell:
        "exec {params.python:q} -P -m varimap.measure.runner {params.batch:q} {output:q} > {log:q} 2>&1"


rule measured:
    """List the jobs that ran. `collect` cannot wait on a checkpoint itself, or it is not run again."""
    input:
        receipts=receipts_of_all_rounds,
    output:
        jobs=paths.jobs_run("{experiment}"),
    log:
        paths.logs / "{experiment}" / "measured.log",
    # Where the list stands, no rule makes it. Made again, it would make all that follows again.
    wildcard_constraints:
        experiment=one_of(session.stale_or_drawn),
    localrule: True
    run:
        Path(output.jobs).write_text("".join(f"{path}\n" for path in input.receipts))
