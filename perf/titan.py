"""The Titan method on the simulated machine, and that machine against the paper's own formula.

python perf/titan.py [SEED ...]    # each seed draws the design and the noise anew
"""

import sys
import tempfile

import numpy as np
import pandas as pd
import yaml
from harness import ROOT, report

from varimap import Study, analyse
from varimap.models.search.lustre import striping, write_path

FACTORS = ["nodes", "ranks_per_node", "size", "stripe_count"]
MEDIUM = [256, 512, 800]
PAPER = yaml.safe_load((ROOT / "config/papers/titan.yaml").read_text())


def simulated(seed):
    samples = PAPER["experiments"]["samples"]
    samples = samples | {"options": samples["options"] | {"seed": seed}}
    analyses = {"s": {"method": "summary", "where": "nodes == 1000"}}
    settings = {"name": "s", "seed": seed, "experiments": {"e": samples}, "analyses": analyses}
    with tempfile.TemporaryDirectory() as folder:
        (study := Study(settings, workdir=folder)).run("--cores", "1")
        return study.runs()


def table_7(points):
    """The seconds that the paper's best model gives, with sizes read as MB."""
    nodes, per_node, size, width = points[FACTORS].to_numpy(dtype=float).T
    used = striping(nodes * per_node, size, 2**20, width, servers=144, targets=1008)
    load = write_path(nodes, per_node, size / 2**20, used)
    return (
        0.65
        - 0.19 * np.log(load["metadata"])
        + 0.005 * load["node"] ** 0.75
        + 4.64e-7 * load["router"] ** 1.5
        + 1e-9 * load["network"] ** 1.5
        + 0.002 * load["server"]
        + 0.15 * np.log(load["target"])
        - 0.58 * load["noise"] ** 1.5
    )


def predictions(seed):
    runs = simulated(seed)
    means = runs.query("status == 'ok'").groupby(FACTORS, as_index=False)["burst_time"].mean()
    means = means.rename(columns={"burst_time": "measured"})
    yield means.assign(prediction=table_7(means), way="the paper's own formula", seed=seed)
    search = {
        key: value for key, value in PAPER["analyses"]["search"].items() if key != "experiment"
    }
    for loss in ("squared", "relative"):
        rows = analyse(runs, **search | {"loss": loss}).tables["held_out"].query("model == 'best'")
        yield rows.assign(way=f"the search with a {loss} loss", seed=seed)


def main(seeds):
    rows = pd.concat([table for seed in seeds for table in predictions(seed)], ignore_index=True)
    rows = rows[rows["nodes"].isin(MEDIUM) & (rows["measured"] >= 5)]
    rows["within"] = (rows["prediction"] / rows["measured"] - 1).abs() <= 0.2
    for way, own in rows.groupby("way", sort=False):
        scales, draws = (own.groupby(by)["within"].mean() for by in ("nodes", "seed"))
        found = ", ".join(f"{share:.0%} at {nodes}" for nodes, share in scales.items())
        found += f" nodes; {own['within'].mean():.0%} in all"
        found += f", {draws.min():.0%} to {draws.max():.0%} by seed"
        target = ("83% in all", own["within"].mean() >= 0.83) if "search" in way else ()
        report(f"{way}, writes of 5 s or more within 20%", found, *target)


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or range(1, 6))
