"""The papers that a study can name with `paper`."""

from varimap.papers.base import Paper
from varimap.registry import Registry

PAPERS: Registry[Paper] = Registry(
    "paper",
    "varimap.papers.base:Paper",
    {
        "collective_io": "varimap.papers.collective_io:CollectiveIO",
        "interference": "varimap.papers.interference:InterferencePaper",
        "mixtures": "varimap.papers.mixtures:MixturesPaper",
        "moana": "varimap.papers.moana:Moana",
        "titan": "varimap.papers.titan:Titan",
    },
)
