"""The single runs behind each configuration: their values, times, nodes and vitals."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from varimap.analyses.configurations import Configurations
from varimap.analyses.wording import spoken
from varimap.models.stats.groups import Ints
from varimap.report.explore import columns
from varimap.report.explore.pack import Json, NoRoom, Pack
from varimap.report.explore.thinning import Ranked, most_of_each
from varimap.report.text import ending
from varimap.study.vitals import VITALS
from varimap.tables.runs import EARLIER_TRIES, Runs

_ENOUGH, _ENOUGH_EACH = 100_000, 7
"""More runs than this in all, and in each configuration, add size and show nothing new."""
_MOST_NAMED = 30_000
"""Ids do not compress, so they are left out where there are more runs."""
_FEWEST_WITH_VITALS = 5


class SingleRuns:
    """`table` is the experiment's whole table, and `tries` the rows that the statistics are of."""

    def __init__(
        self, table: Runs, tries: Runs, configurations: Configurations, metrics: list[str]
    ) -> None:
        self._table, self._frame, self._metrics = table, tries.frame, metrics
        self._group, self._size = configurations.of_run, len(configurations)
        self._bad = configurations.bad

    def packed(self, pack: Pack, outputs: Path) -> Json | None:
        """As many as there is room for. None if not even the extremes fit."""
        counts = np.bincount(self._group, minlength=self._size)
        most = max(most_of_each(counts, max(_ENOUGH, _ENOUGH_EACH * self._size)), 2)
        files = {file.stem: file for file in outputs.glob("*.txt")}
        vitals = "vitals" in self._table.beside
        while most > 1:
            try:
                with pack.share(1):
                    thinned = most < counts.max()
                    rows = self._thinned(most, files) if thinned else np.arange(len(self._frame))
                    return self._described(pack, rows, files, with_vitals=vitals)
            except NoRoom:
                if vitals and most <= _FEWEST_WITH_VITALS:
                    vitals = False
                else:
                    most = most * 3 // 4
        return None

    @cached_property
    def _ranked(self) -> list[Ranked]:
        values = (self._frame[name].to_numpy(float, na_value=np.nan) for name in self._metrics)
        return [Ranked(np.where(self._bad, np.nan, v), self._group, self._size) for v in values]

    def _thinned(self, most: int, files: dict[str, Path]) -> Ints:
        kept = self._ranked[0].evenly(most)
        for other in self._ranked[1:]:
            kept |= other.evenly(2)
        if len(bad := np.flatnonzero(self._bad)):
            in_order = Ranked(bad.astype(float), self._group[bad], self._size)
            kept[bad] = in_order.evenly(most) | self._frame["run"].iloc[bad].isin(files).to_numpy()
        return np.flatnonzero(kept)

    def _described(
        self, pack: Pack, rows: Ints, files: dict[str, Path], *, with_vitals: bool
    ) -> Json:
        started = self._frame["started"].iloc[rows].dt.tz_localize(None).to_numpy()
        rows = rows[np.lexsort((started, self._group[rows]))]
        frame, schema = self._frame.iloc[rows].reset_index(drop=True), self._table.schema
        good = frame["status"] == "ok"
        if any(name in frame for name in EARLIER_TRIES.values()):
            # A try that was made again has the time and node of the try that followed it.
            again = ~frame["run"].isin(self._table.frame["run"])
            frame.loc[again, ["started", "host", "run"]] = None
            frame.loc[again, "reason"] = "it was made again, and the journal has this try"
        finished = frame[self._metrics].where(good, axis=0)
        values = [
            columns.numbers(pack, finished, spoken(name), name, unit=schema.metrics[name].unit)
            for name in self._metrics
        ]
        facts = {"host": "node", "block": "block", "commit": "commit", "reason": "reason"}
        facts |= {"run": "id"} if len(rows) <= _MOST_NAMED else {}
        about = [
            columns.levels(pack, shown, frame[name])
            for name, shown in facts.items()
            if name in frame and name not in schema.units and frame[name].count()
        ]
        if not good.all():
            lost = pd.DataFrame({"ended_after": frame["seconds"].mask(good)})
            about.append(columns.numbers(pack, lost, "ended after", "ended_after", unit="s"))
        failed = frame["run"][~good & frame["run"].isin(files)]
        thinned = len(rows) < len(self._frame)
        return {
            "counts": pack.numbers(np.bincount(self._group[rows], minlength=self._size)),
            "total": len(self._frame),
            "values": values,
            "ranks": [pack.numbers(each.rank[rows]) for each in self._ranked] if thinned else None,
            "started": columns.times(pack, "started", frame["started"]),
            "status": columns.levels(pack, "status", frame["status"]),
            "about": about,
            "vitals": self._vitals(pack, frame) if with_vitals else [],
            "vitalsLeftOut": not with_vitals and "vitals" in self._table.beside,
            "signals": [
                columns.numbers(pack, frame, name)
                if frame[name].dtype.kind in "iuf"
                else columns.levels(pack, name, frame[name])
                for name in schema.signals
                if name in frame
            ],
            "outputs": pack.texts([[row, ending(files[run])] for row, run in failed.items()]),
        }

    @cached_property
    def _all_vitals(self) -> pd.DataFrame:
        return self._table.beside["vitals"].drop_duplicates("run").set_index("run")

    def _vitals(self, pack: Pack, frame: pd.DataFrame) -> list[Json]:
        """The names of other programs and of files stay out of a page that gets sent on."""
        own = self._all_vitals.reindex(frame["run"])
        described = [
            columns.numbers(pack, own, name, unit=vital.unit)
            | {"meaning": vital.meaning.replace("`", "")}
            for name, vital in VITALS.items()
            if name in own
        ]
        if "straggler" in own:
            late = columns.levels(pack, "straggler", own["straggler"])
            described.append(late | {"meaning": "the node that kept the others waiting"})
        return described
