"""Figures that are drawn only when they are asked for."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = Literal["lines", "heat_map", "difference_map", "distribution", "prediction", "other"]


@dataclass(frozen=True)
class Drawing:
    source: "Callable[[], Figure] | Path"
    """What draws it; or the path, less its ending, of the PNG and PDF that were saved."""
    caption: str
    kind: Kind = "other"
    synthetic: bool | None = None
    """Whether it is marked as showing simulated data. None leaves that to its result."""

    def figure(self) -> "Figure":
        from varimap.figures import style

        if isinstance(self.source, Path):
            return style.picture(Path(f"{self.source}.png"))
        return style.drawn(self.source, synthetic=bool(self.synthetic))

    def save(self, stem: Path) -> None:
        """Write `STEM.png` and `STEM.pdf`."""
        if not isinstance(self.source, Path):
            from varimap.figures import style

            style.save(self.figure(), stem)
        elif self.source.resolve() != stem.resolve():
            for ending in ("png", "pdf"):
                shutil.copyfile(f"{self.source}.{ending}", f"{stem}.{ending}")


class Figures(Mapping[str, "Figure"]):
    def __init__(self) -> None:
        self.drawings: dict[str, Drawing] = {}

    def __getitem__(self, name: str) -> "Figure":
        return self.drawings[name].figure()

    def __contains__(self, name: object) -> bool:
        return name in self.drawings

    def __iter__(self) -> Iterator[str]:
        return iter(self.drawings)

    def __len__(self) -> int:
        return len(self.drawings)

    def __repr__(self) -> str:
        return f"Figures({', '.join(self)})"
