"""`nodes`: sound nodes named, and bad ones found."""

import numpy as np
import pandas as pd

from hostile.base import Figure, analysed, case, table

SIZES = [(4, 10), (4, 30), (16, 10), (16, 20), (64, 10), (64, 30)]


def named(costs, late=False, *, rate=False):
    """The nodes that are not `ok`. `costs` has a row for each node, and a column for each run."""
    node, run = np.indices(costs.shape).reshape(2, -1)
    late = np.broadcast_to(late, costs.shape).ravel()
    frame = pd.DataFrame({"node": [f"n{n}" for n in node], "block": run * 3 // costs.shape[1]})
    frame["y"] = np.where(late, np.nan, costs.ravel() ** (-1.0 if rate else 1))
    frame["status"] = np.where(late, "timeout", "ok")
    metrics = {"y": {"better": "higher" if rate else "lower"}}
    tables = analysed(table(frame, ["node"], metrics), method="nodes").tables
    return tables["nodes"].query("verdict != 'ok'").set_index("node")["verdict"].to_dict()


def sound(random, size, between=0.02, within=0.03):
    return random.lognormal(0, between, (size[0], 1)) * random.lognormal(0, within, size)


@case(trials=150, quick=6)
def sound_nodes(trials):
    random = np.random.default_rng(1)
    truths = {
        "nodes scatter by 3%": lambda size: [sound(random, size, 0.03)],
        "nodes scatter by 15%": lambda size: [sound(random, size, 0.15)],
        "skew": lambda size: [sound(random, size, within=0.5)],
        "rare slow runs": lambda size: [
            sound(random, size) * (1 + 3 * (random.random(size) < 0.05))
        ],
        "timeouts on all": lambda size: [sound(random, size), random.random(size) < 0.1],
    }
    for truth, draw in truths.items():
        alarms = [bool(named(*draw(SIZES[n % 6]), rate=n % 12 > 5)) for n in range(trials)]
        yield Figure(truth, "a sound node named", np.mean(alarms), trials, at_most=0.04)


@case(trials=240, quick=12)
def bad_nodes(trials):
    random = np.random.default_rng(2)

    def slow_third(size, rate):
        costs = sound(random, size)
        costs[0, random.permutation(size[1])[: round(size[1] / 3)]] *= 4
        return named(costs, rate=rate)

    def timeouts(size, rate):
        late = random.random(size) < 0.02
        late[0] = random.permutation(size[1]) < 0.8 * size[1]
        return named(sound(random, size), late, rate=rate)

    def one_of_four(size, rate):
        rates = random.normal([[75], [102], [100], [97]], 0.5, (4, size[1]))
        return named(1 / rates, rate=rate)

    for truth, trial in {
        "a node is 4 times slower in a third of its runs": slow_third,
        "a node times out in 8 of 10": timeouts,
        "four nodes at 102, 100, 75 and 97": one_of_four,
    }.items():
        rates = [n % 12 > 5 for n in range(trials)]
        found = [
            trial(SIZES[n % 6], rate).get("n0") == ("low" if rate else "high")
            for n, rate in enumerate(rates)
        ]
        yield Figure(truth, "found", np.mean(found), trials, at_least=0.95)


CASES = [sound_nodes, bad_nodes]
