"""All that the page's script needs, as the templates `explore*.html` take it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from varimap.analyses.result import Result
from varimap.analyses.running import cause_of
from varimap.analyses.sweep import SWEEP
from varimap.report.explore import columns, scripts
from varimap.report.explore.histories import bad_days, history
from varimap.report.explore.models import model
from varimap.report.explore.pack import Json, NoRoom, Pack
from varimap.report.explore.sources import Source, summaries_of
from varimap.report.tables import Table
from varimap.report.text import clipped

MOST_BYTES = 10_300_000
"""Before base 64 adds a third. With the scripts, that leaves 3 MB of the page for pictures."""
_FOR_A_MODEL, _FOR_A_HISTORY, _FOR_TABLES = 0.1, 0.3, 0.5
"""Shares of the room that is left. The configurations and their runs take the rest."""


@dataclass
class Explorer:
    contents: dict[str, list[Json]] = field(default_factory=dict)
    """What there is, and where in `pack` its columns lie."""
    units: Json = field(default_factory=columns.units)
    pack: str = ""
    script: scripts.Script | None = None
    library: scripts.Script | None = None
    problems: list[str] = field(default_factory=list)
    """What was left out, and why."""

    @property
    def has_section(self) -> bool:
        """Whether the page has `#explore`, which it lacks if there are no runs."""
        return bool(self.library or self.problems)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """A fault here costs only this part, and never the report."""
        try:
            yield
        except NoRoom:
            self.problems.append(f"The page has no room to explore {what}.")
        except Exception as error:
            self.problems.append(f"An error kept out {what}: {clipped(cause_of(error), 300)}")


def build_explorer(
    experiments: Mapping[str, Path], results: Mapping[str, Result], tables: Sequence[Table]
) -> Explorer:
    """`tables` are those of the page. Each can then be sorted and filtered over all its rows."""
    contents: dict[str, list[Json]] = {
        name: [] for name in ("sources", "histories", "badDays", "models", "tables")
    }
    explorer, pack = Explorer(contents), Pack(MOST_BYTES)
    for name, result in results.items():
        if SWEEP in result.details:
            with explorer.attempt(f"the model of '{name}'"), pack.share(_FOR_A_MODEL):
                contents["models"].append(model(pack, name, result))
        if (result.method, result.status) == ("changes", "ok"):
            with explorer.attempt(f"the history of '{name}'"), pack.share(_FOR_A_HISTORY):
                contents["histories"].append(history(pack, name, result))
        if (result.method, result.status) == ("bad_days", "ok"):
            with explorer.attempt(f"the bad days of '{name}'"):
                contents["badDays"] += bad_days(result)
    with pack.share(_FOR_TABLES):
        _add_tables(explorer, pack, tables)
    _add_sources(explorer, pack, experiments, results)
    with explorer.attempt("the scripts"):
        if any(contents.values()):
            explorer.pack, explorer.script = pack.encoded(), scripts.ours()
        if contents["sources"] or contents["histories"] or contents["models"]:
            explorer.library = scripts.chart_library()
    return explorer


def _add_tables(explorer: Explorer, pack: Pack, tables: Sequence[Table]) -> None:
    packed = {}
    for table in sorted(tables, key=lambda each: each.rows):
        if table.rows > 1:
            with explorer.attempt(f"the table '{clipped(table.caption, 80)}'"), pack.share(1):
                packed[table] = columns.of_table(pack, table)
    for key, table in enumerate(each for each in tables if each in packed):
        table.key = key
        explorer.contents["tables"].append({"columns": packed[table]})


def _add_sources(
    explorer: Explorer, pack: Pack, experiments: Mapping[str, Path], results: Mapping[str, Result]
) -> None:
    """The smallest go first, so that what they leave of their share passes to the largest."""
    wanted = {
        name: (folder, summary)
        for experiment, folder in experiments.items()
        if (folder / "runs.parquet").is_file()
        for name, summary in summaries_of(experiment, results).items()
    }
    sizes = {name: (folder / "runs.parquet").stat().st_size for name, (folder, _) in wanted.items()}
    packed = {}
    for done, name in enumerate(sorted(wanted, key=sizes.__getitem__)):
        with explorer.attempt(f"the runs of '{name}'"), pack.share(1 / (len(wanted) - done)):
            packed[name] = Source(name, *wanted[name]).packed(pack)
    explorer.contents["sources"] += filter(None, map(packed.get, wanted))
