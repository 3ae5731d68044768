"""How close tuning comes to the best setting on public data, and how long it takes."""

import time

import numpy as np
import pandas as pd
from harness import report, shared_data, skip
from threadpoolctl import threadpool_limits

from varimap.analyses.base import Inputs, find_analysis
from varimap.analyses.tuning.evaluation import Trials
from varimap.analyses.tuning.problem import Problem
from varimap.models.learning.search import AUTO, Pick
from varimap.tables.runs import Factor, Runs, TableSchema, with_fixed_columns


def shortfalls(frame, tune, **evaluate):
    """The mean shortfall of each way of choosing. `frame` has the factors, and then `rate`."""
    factors = {n: Factor(categorical=frame[n].dtype.kind not in "iuf") for n in frame.columns[:-1]}
    schema = TableSchema(factors=factors, metrics={"rate": {"better": "higher"}})
    fixed = {"run": range(len(frame)), "status": "ok", "system": "", "campaign": ""}
    runs = Runs(with_fixed_columns(frame.assign(**fixed), schema), schema)
    settings = {"method": "tuning", "experiment": "e", "tune": tune, "evaluate": evaluate}
    analysis = find_analysis(settings)
    problem = Problem.of(analysis, Inputs(analysis, {"e": runs}, seed=0))
    return (
        Trials(problem, problem, Pick(AUTO), None).table().groupby("approach")["shortfall"].mean()
    )


def random_writers(path):
    table = pd.read_csv(path)
    frame = table.iloc[:, :4].assign(rate=table.filter(like="Sorted").mean(axis=1))
    missed = shortfalls(frame, ["Record Size", "Num Threads"], training=3, repeats=10)
    ours, baseline = missed["black_box"], missed["best_measured"]
    what = "IOzone random writes, from 3 settings of each problem"
    report(f"{what}, short of the best by", f"{ours:.1%}", "6% at most", ours <= 0.06)
    share = f"{ours / baseline:.2f} of {baseline:.1%}"
    report(f"{what}, against the best measured", share, "under 0.5", ours < baseline / 2)


def vast(path):
    table = pd.read_csv(path).query("access == 'write'")
    frame = table[["nodes", "ppn", "xfersize"]].assign(rate=table["bw(mib/s)"])
    missed = shortfalls(frame, ["ppn", "xfersize"], training=4, repeats=20)
    ours, baseline = missed["black_box"], missed["best_measured"]
    what = "VAST writes, from 4 of 35 settings, against the best measured"
    share = f"{ours:.1%} against {baseline:.1%}, or {ours / baseline:.2f}"
    report(what, share, "0.75 at most", ours <= 0.75 * baseline)


def mpiio(path):
    table = pd.read_csv(path)
    tune = ["stripe_size", "stripe_count", *table.filter(like="flag"), "cb_buffer_size"]
    # A problem is named by its grid's three sides, and then by its ranks along each.
    numbers = table["problem"].str.split("-", expand=True).astype(int).to_numpy()
    sides = {name: numbers[:, index] for index, name in enumerate("xyz")}
    frame = table[tune].assign(**sides, ranks=np.prod(numbers[:, 3:6], axis=1))
    missed = shortfalls(frame.assign(rate=table["write_bw"]), tune, training=0, repeats=200)
    found = f"{missed['black_box']:.1%}, against {missed['random']:.1%} at random"
    report("S3D-IO writes, each problem size held out, short of the best by", found)


def main():
    cases = {
        "varsys/random_writers_150.csv.gz": random_writers,
        "vast/ior-out.tgz.csv": vast,
        "mpiio/s3d_runs.csv": mpiio,
    }
    for name, case in cases.items():
        if path := shared_data(name):
            start = time.process_time()
            with threadpool_limits(1):
                case(path)
            report(f"CPU time for {name}", f"{time.process_time() - start:.0f} s")
        else:
            skip(f"tuning on {name}", "../shared/data")


if __name__ == "__main__":
    main()
