"""What a paper's module declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from varimap.papers.page import Page

Source = Literal["public data", "this machine", "simulation", "stand-in", "out of reach", "no data"]
NEVER_MADE = ("out of reach", "no data")


@dataclass(frozen=True)
class Item:
    """One of the paper's figures or tables, or a result in its text."""

    label: str
    """As the paper has it. `Figure 3` is published as `figure-3.png`."""
    about: str
    """What it shows, in a few words."""
    source: Source
    """Where its numbers come from. The runs overrule it: see `source_given`. `simulation` is for
    an item that is synthetic even on real runs, and `no data` for a diagram or a definition."""
    needs: Sequence[str] = ()
    """The roles that `make` reads. It is left out if one of them is missing, failed or skipped."""
    make: Callable[[Page], None] | None = None
    """Draws, tabulates and compares. It may raise `NotEnoughData`."""
    note: str = ""
    """Why it is out of reach, or what stands in for what. Under 200 characters."""

    def __post_init__(self) -> None:
        if (self.make is None) != (self.source in NEVER_MADE):
            raise ValueError(f"{self.label} needs `make` unless it is out of reach or has no data")
        if self.source in ("stand-in", "out of reach") and not self.note:
            raise ValueError(f"{self.label} needs a note that says why")

    def source_given(self, *, synthetic: bool, measured: Sequence[bool]) -> str:
        """Its source, if any runs that it reads were simulated, and as each set was `measured`."""
        if self.source == "stand-in":
            return "simulated stand-in" if synthetic else "stand-in"
        if synthetic:
            return "simulation"
        if any(measured):
            return "this machine" if all(measured) else "this machine and public data"
        return self.source


class Paper:
    """A paper's items, and the roles that a study's experiments and analyses play in them."""

    citation: ClassVar[str]
    experiments: ClassVar[Sequence[str]] = ()
    """The roles of experiments, for `Page.runs`."""
    analyses: ClassVar[Mapping[str, str]] = {}
    """The roles of analyses, for `Page.result`, each with the method that it must have."""
    fallbacks: ClassVar[Mapping[str, str]] = {}
    """For an analysis's role, the role that plays it if that is left out or was skipped."""
    items: ClassVar[Sequence[Item]]
