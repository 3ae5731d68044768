"""All that the page's script needs, as the templates `explore*.html` take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from varimap.analyses.result import Result
from varimap.report.tables import Table


@dataclass(frozen=True)
class Explorer:
    has_section: bool = False
    """Whether the page has `#explore`, which it lacks if there are no runs."""


def build_explorer(
    experiments: Mapping[str, Path], results: Mapping[str, Result], tables: Sequence[Table]
) -> Explorer:
    """`tables` are those of the page. Each can then be sorted and filtered over all its rows."""
    return Explorer()
