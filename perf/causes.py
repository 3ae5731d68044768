"""Does `causes` name what was planted in real programs, prove only what is so, and cost little?

Name parts to run only those: planted, pairs, proof, tokio, cost. A number sets the trials.
"""

import contextlib
import io
import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import combinations

import numpy as np
import pandas as pd
import running
from harness import report, shared_data, skip
from planted.stage import CAUSES, DisturbedBench, Stage, programs
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

from varimap import analyse
from varimap.cli.why_inquiry import Inquiry, diagnosis_of
from varimap.measure.process import Supervisor
from varimap.measure.vitals.watch import Watch

RUNS = 40


@contextlib.contextmanager
def measured(command, choose):
    with (
        Stage() as stage,
        Supervisor() as supervisor,
        DisturbedBench.open(command, None, supervisor, None) as bench,
    ):
        bench.stage, bench.choose = stage, tuple
        bench.repeat(0, warmup=1)
        bench.choose = choose
        bench.repeat(RUNS, warmup=0)
        yield bench


def at_random(*disturbances):
    rates = {each: random.uniform(0.2, 0.45) for each in disturbances}
    return lambda: [each for each, rate in rates.items() if random.random() < rate]


def shares_of(rows):
    return diagnosis_of(rows).overall.set_index("cause")["share"]


def planted(commands, trials):
    right = []
    for name, command in commands.items():
        for disturbance in [*CAUSES] * trials:
            with measured(command, at_random(disturbance)) as bench:
                shares = shares_of(bench.rows)
            right.append(shares.idxmax() == CAUSES[disturbance])
            if not right[-1]:
                report(f"{name} with {disturbance}", shares.round(2).to_dict())
    share = np.mean(right)
    report("the right cause first", f"{share:.1%} of {len(right)}", "95%", share >= 0.95)


def true_shares(rows, pair):
    """From the planted truth alone: the mean time of each combination, split by Shapley's rule."""
    seconds = pd.Series([row["seconds"] for row in rows])
    on = pd.DataFrame({each: [each in row["planted"] for row in rows] for each in pair})
    design = np.c_[np.ones(len(on)), on, on.all(axis=1)].astype(float)
    _, *alone, both = np.linalg.lstsq(design, seconds)[0]
    parts = (
        on[each] * own + on.all(axis=1) * both / 2 for each, own in zip(pair, alone, strict=True)
    )
    return [seconds.cov(part) / seconds.var() for part in parts]


def pairs(commands, trials):
    errors = []
    for pair in [*combinations(CAUSES, 2)] * trials:
        name = list(commands)[len(errors) % len(commands)]
        with measured(commands[name], at_random(*pair)) as bench:
            shares, truths = shares_of(bench.rows), true_shares(bench.rows, pair)
        found = [shares.get(CAUSES[each], 0) for each in pair]
        errors.append(np.abs(np.subtract(found, truths)).max())
        if errors[-1] > 0.15:
            report(
                f"{name} with {pair}", f"{shares.round(2).to_dict()}, truly {np.round(truths, 2)}"
            )
    close = np.mean(np.array(errors) <= 0.15)
    figures = (
        f"{close:.1%} of {len(errors)}; the worse is off by {100 * np.median(errors):.0f} points"
    )
    report("two at once, both shares within 15 points", figures)


def confirmed(command, choose, remedy=None):
    with measured(command, choose) as bench, contextlib.redirect_stdout(io.StringIO()):
        inquiry = Inquiry(bench, None)
        inquiry.confirm(remedy)
    return set(inquiry.diagnosis.overall.query("evidence == 'confirmed'")["cause"])


def proof(commands, trials):
    def with_a_decoy():
        """The slow runs also read a small file from disk, and the remedy warms it."""
        slow = random.random() < 0.3
        if slow:
            subprocess.run("dd if=small.bin iflag=nocache count=0 status=none", shell=True)
        return ["SLEEP"] * slow

    subprocess.run("head -c 300000 data.bin > small.bin; sync", shell=True, check=True)
    wrong = [bool(confirmed(commands["C"], tuple)) for _ in range(5 * trials)]
    decoyed = "cat small.bin > /dev/null; ./work", with_a_decoy, "cat small.bin > /dev/null"
    wrong += [bool(confirmed(*decoyed)) for _ in range(5 * trials)]
    share = np.mean(wrong)
    report("wrongly confirmed", f"{share:.1%} of {len(wrong)}", "5%", share <= 0.05)
    right = [
        confirmed(commands["C"], at_random("evicted")) == {"cold_cache"} for _ in range(2 * trials)
    ]
    report("an evicted file, confirmed", f"{sum(right)} of {len(right)}")


def tokio(*_):
    if not (path := shared_data("tokio/cori_signals.csv.gz")):
        skip("TOKIO", "../shared/data")
        return
    frame = pd.read_csv(path, parse_dates=["started"])
    factors, signals = ["app", "op", "layout", "ranks"], list(frame.columns[7:])
    series = frame.groupby(factors).ngroup()
    outcome = np.log(frame["bandwidth"]) - np.log(frame["bandwidth"]).groupby(series).transform(
        "mean"
    )
    months = {"groups": frame["started"].dt.strftime("%Y-%m"), "cv": GroupKFold(5)}
    features = frame[signals].assign(series=series)
    stock = cross_val_predict(HistGradientBoostingRegressor(), features, outcome, **months)
    report("TOKIO, stock boosting", f"{1 - ((outcome - stock) ** 2).mean() / outcome.var():.2f}")
    explained, credited, said = [], 0, 0
    for seed in range(5):
        walks = np.random.default_rng(seed).normal(size=(4, len(frame))).cumsum(axis=1)
        decoys = {f"decoy_{n}": walk for n, walk in enumerate(walks)}
        result = analyse(
            frame.assign(**decoys),
            "causes",
            factors=factors,
            metrics={"bandwidth": {"better": "higher"}},
            signals=[*signals, *decoys],
            seed=seed,
        )
        explained.append(1 - result.tables["overall"]["share"].iloc[-1])
        credited += len(decoys.keys() & set(result.tables["causes"]["cause"]))
        said += any("may drive fs_max_oss_cpu" in sentence for sentence in result.findings)
    least, most = min(explained), max(explained)
    report("TOKIO, explained in 5 seeds", f"{least:.2f} to {most:.2f}", "0.29", least >= 0.29)
    report("TOKIO, random walks with a share", f"{credited} of 20", "0", not credited)
    report("TOKIO, the servers' load is said to be driven", f"{said} of 5", "5", said == 5)


def cost(commands, _):
    bare, ours = (running.cost(tool, 3, 4000)[0] for tool in (running.bare_loop, running.varimap))
    report("one more run, against a bare loop", f"{ours / bare:.2f} x", "1.5 x", ours <= 1.5 * bare)
    with Supervisor() as supervisor:
        watch, times, sizes = Watch(), [], []
        for _ in range(150):
            order = random.sample([watch, None], 2)
            runs = {w: supervisor.run("./work 1", os.environ, ".", None, w) for w in order}
            times.append(runs[watch].seconds / runs[None].seconds)
        for command in commands.values():
            vitals = supervisor.run(command, os.environ, ".", None, watch).vitals
            sizes.append(len(json.dumps({"vitals": vitals}, separators=(",", ":"))))
    shift, low, high = np.quantile(times, [0.5, 0.42, 0.58]) - 1
    figures = f"{shift:+.2%} (95% interval {low:+.2%} to {high:+.2%})"
    report(f"shift of a {runs[None].seconds * 1e3:.0f} ms run", figures, "1%", abs(shift) <= 0.01)
    report("the journal, more for a run and node", f"{max(sizes)} B", "1 kB", max(sizes) <= 1000)


def main(words):
    trials = next((int(word) for word in words if word.isdigit()), 2)
    parts = (planted, pairs, proof, tokio, cost)
    # Not under /tmp, which is often memory: nothing can be evicted from that.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, contextlib.chdir(folder):
        commands = programs()
        for part in [each for each in parts if each.__name__ in words] or parts:
            part(commands, trials)


if __name__ == "__main__":
    main(sys.argv[1:])
