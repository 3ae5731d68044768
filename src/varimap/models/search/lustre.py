"""The load on each stage of Lustre's write path (Xie et al., HPDC 2017, sections 2.2 and 4.1)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

STAGES: list[list[list[str]]] = [
    [["metadata"]],
    [["client"], ["node", "router"]],
    [["network"]],
    [["storage"], ["server", "target"]],
    [[], ["noise"]],
]
"""For each stage, the alternative sets of features that describe it."""

MEANINGS = {
    "metadata": "files created",
    **dict.fromkeys(("client", "node", "router"), "bytes per node"),
    "network": "bytes in all",
    "server": "bytes per server used",
    **dict.fromkeys(("storage", "target"), "bytes per target used"),
    "noise": "1 / bytes per node",
}


class Striping(NamedTuple):
    targets_per_file: Floats
    targets: Floats
    servers: Floats


def striping(
    files: Floats, size: Floats, stripe_size: Floats, width: Floats, servers: int, targets: int
) -> Striping:
    """What a write touches, when file i starts on target i and target j lies on server j mod M.

    N_per = min(ceil(K / S), W), N_used = min(P + N_per - 1, N), M_used = min(N_used, M):
    Formulas 3 to 5. A width of -1 means every target, as it does to `lfs setstripe`.
    """
    width = np.where(width < 0, targets, np.minimum(width, targets))
    per_file = np.minimum(np.ceil(size / stripe_size), width)
    used = np.minimum(files + per_file - 1, targets)
    return Striping(per_file, used, np.minimum(used, servers))


def write_path(nodes: Floats, per_node: Floats, size: Floats, used: Striping) -> dict[str, Floats]:
    """Table 3, whose titan, sion, spider2, oss and ost are named here for any site."""
    files, node = nodes * per_node, per_node * size
    total = nodes * node
    return {
        "metadata": files,
        **dict.fromkeys(("client", "node", "router"), node),
        "network": total,
        "server": total / used.servers,
        **dict.fromkeys(("storage", "target"), total / used.targets),
        "noise": 1 / node,
    }
