# Needs a plan. Appends runs to the journal, which no rule declares, so Snakemake never deletes it.
import sys


rule measure:
    """Make one batch of runs. A job that is started again skips those it has recorded."""
    input:
        paths.round("{experiment}", "{round}") / "plan.json",
    output:
        paths.round("{experiment}", "{round}") / "receipt-{batch}.json",
    log:
        paths.logs / "{experiment}" / "measure-{round}-{batch}.log",
    priority: wiring.priority
    retries: 3 if IS_DRIVER else 0
    # No environment of ours: the benchmark gets the user's.
    conda:
        lambda wildcards: None
    container:
        None
    threads: wiring.threads
    resources:
        measuring=1000,
        mpi=wiring.resource("mpi"),
        nodes=wiring.resource("nodes"),
        tasks=wiring.resource("tasks"),
        tasks_per_node=wiring.resource("tasks_per_node"),
        cpus_per_task=wiring.resource("cpus_per_task"),
        tasks_per_gpu=0,
        # The site's default, not Snakemake's guess from the size of the plan.
        mem_mb=0,
    params:
        python=sys.executable,
        batch=lambda wildcards, input: wiring.batch(input[0], wildcards),
    shell:
        "exec {params.python:q} -P -m varimap.measure.runner {params.batch:q} {output:q} > {log:q} 2>&1"


rule measured:
    """Walk the rounds. `collect` waits on this flag and never on a checkpoint, which would mute it."""
    input:
        wiring.all_rounds(checkpoints),
    output:
        touch(paths.step("{experiment}", "measured")),
    wildcard_constraints:
        experiment=wiring.one_of(wiring.unmeasured),
    localrule: True
