"""What an analysis has to say, as `findings.json` holds it."""

from matplotlib.figure import Figure

from varimap.analyses.folder import Folder
from varimap.analyses.results import Exhibit, Kind, Results
from varimap.figures.style import save


class Findings:
    """Collects sentences, figures and tables for the report."""

    def __init__(self, folder: Folder, results: Results) -> None:
        self.folder, self.results = folder, results

    def say(self, sentence: str) -> None:
        """A finding in plain words. The report opens with these, so give few, the best first."""
        self.results.findings.append(sentence)

    def warn(self, sentence: str) -> None:
        """A reason to distrust a number, or why there is none."""
        self.results.warnings.append(sentence)

    def figure(self, name: str, figure: Figure, caption: str, kind: Kind = "other") -> None:
        """Save `NAME.png` and `NAME.pdf`. The report orders an analysis's figures by `kind`."""
        save(figure, self.folder.path / name, synthetic=self.results.synthetic)
        self.results.figures.append(Exhibit(name=name, caption=caption, kind=kind))

    def table(self, name: str, caption: str, units: dict[str, str] | None = None) -> None:
        """Show the first rows of a published table.

        `units` gives the base unit of columns other than factors; `%` marks a share.
        """
        self.results.tables.append(Exhibit(name=name, caption=caption, units=units or {}))
