"""Mondragon's dissertation on interference (2016): which exhibit comes from where."""

from collections.abc import Callable
from functools import partial

from varimap.papers import interference_model as model
from varimap.papers import interference_reservations as reservations
from varimap.papers import interference_sharing as sharing
from varimap.papers.base import Item, Paper
from varimap.papers.page import Page

_BUILT = "The author's traces are not public; the profiles are built from their statistics."
_DRAWN = "The work is drawn at random, with no machine of 16,384 cores."
_REAL = "Public Netgauge traces by De Sensi and others stand in for the author's."
_DIAGRAMS = {
    "Figure 4.1": "a bulk-synchronous job under noise",
    "Figure 4.2": "the benchmark's code, which `bsp` follows",
}


def _item(label: str, about: str, role: str, make: Callable[[Page], None], note: str = "") -> Item:
    return Item(label, about, "simulation", [role] if role else [], make, note)


def _on_real_traces(label: str, about: str, role: str, make: Callable[..., None]) -> Item:
    return Item(
        f"{label} on real traces", about, "stand-in", [role], partial(make, role=role), _REAL
    )


class InterferencePaper(Paper):
    citation = (
        "Mondragon, Scheduling heterogeneous HPC applications in next-generation exascale "
        "systems, 2016, chapters 3 to 5"
    )
    analyses = {
        **dict.fromkeys(("sources", "real_sources"), "noise"),
        **dict.fromkeys(("real_benchmark", "real_costs"), "interference"),
        **dict.fromkeys(("benchmark", "costs", "synthetic_costs", "messages"), "interference"),
        **dict.fromkeys(
            ("policies", "synthetic_policies", "reservations", "spacing"), "mitigation"
        ),
    }
    fallbacks = {
        "costs": "synthetic_costs",
        "policies": "synthetic_policies",
        "real_costs": "real_benchmark",
        "spacing": "reservations",
    }
    items = (
        _item("Table 3.1", "the sources' statistics", "sources", sharing.table_3_1, _BUILT),
        _item("Figure 3.1", "the traces over time", "sources", sharing.figure_3_1, _BUILT),
        _on_real_traces("Table 3.1", "their statistics", "real_sources", sharing.table_3_1),
        _on_real_traces("Figure 3.1", "their detours", "real_sources", sharing.figure_3_1),
        _item("Figure 3.2", "time sharing and space sharing", "policies", sharing.figure_3_2),
        _item("Figure 3.3", "gang scheduling by skew", "policies", sharing.figure_3_3),
        _item("Figure 3.4", "the time between collectives", "costs", sharing.figure_3_4),
        Item(
            "Section 3.4",
            "the clocks of Titan and Mira",
            "out of reach",
            note="Its data (doi:10.13139/1130048) is not used here. `bsp` measures any cluster's.",
        ),
        *(Item(label, about, "no data") for label, about in _DIAGRAMS.items()),
        _item("Table 4.1", "the GEV of exponential work", "", model.EXPONENTIAL.table, _DRAWN),
        _item("Table 4.2", "the GEV of Pareto work", "", model.PARETO.table, _DRAWN),
        _item("Figure 4.3", "exponential work extrapolated", "", model.EXPONENTIAL.figure, _DRAWN),
        _item("Figure 4.4", "Pareto work extrapolated", "", model.PARETO.figure, _DRAWN),
        _item("Figure 4.5", "the model against simulation", "benchmark", model.figure_4_5),
        _on_real_traces("Figure 4.5", "the same", "real_benchmark", model.figure_4_5),
        _item("Figure 4.6", "EMMA with assumed families", "benchmark", model.figure_4_6),
        _item("Figure 4.7", "the noise profile", "benchmark", model.figure_4_7),
        _item("Figure 4.8", "the applications' intervals", "costs", model.figure_4_8),
        _item("Figure 4.9", "applications under OS noise", "costs", model.figure_4_9),
        _on_real_traces("Figure 4.9", "the same", "real_costs", model.figure_4_9),
        _item("Figure 4.10", "applications beside analytics", "costs", model.figure_4_10),
        _item("Figure 4.11", "applications beside checkpoints", "costs", model.figure_4_11),
        _item("Figure 4.12", "the hybrid model", "costs", model.figure_4_12),
        _item("Section 2.2.3", "recorded messages, extrapolated", "messages", model.messages),
        _item("Figure 5.1", "a reservation and the other policies", "policies", sharing.figure_5_1),
        _item("Section 5.2.1", "the same, by time between collectives", "spacing", sharing.spacing),
        _item("Figure 5.2", "a reservation by skew", "policies", sharing.figure_5_2),
        _item("Figure 5.3", "a reservation by interval", "reservations", reservations.figure_5_3),
        _item("Figure 5.4", "the model under a reservation", "costs", reservations.figure_5_4),
        _item("Figure 5.5", "the intervals' distributions", "", reservations.figure_5_5),
        _item("Figure 5.6", "the period's effect", "reservations", reservations.figure_5_6),
        _item("Figure 5.7", "the utilisation's effect", "reservations", reservations.figure_5_7),
        _item("Figure 5.8", "period and utilisation", "reservations", reservations.figure_5_8),
        _item("Figure 5.9", "the analytics' delay and latency", "", reservations.figure_5_9),
        _item("Table 5.1", "the GEV by interval", "", reservations.table_5_1),
        _item("Table 5.2", "the GEV by period", "", reservations.table_5_2),
        _item("Table 5.3", "the GEV by utilisation", "", reservations.table_5_3),
    )
