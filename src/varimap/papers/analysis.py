"""A paper's figures and tables under its own numbers, and its values beside ours."""

import traceback
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple

import pandas as pd
from pydantic import BeforeValidator, field_validator

from varimap.analyses.answers import ASKED_FOR
from varimap.analyses.base import Analysis, Inputs, NotEnoughData
from varimap.analyses.result import Result
from varimap.analyses.storage import Status
from varimap.analyses.wording import listed
from varimap.errors import InputError, unknown
from varimap.figures.labels import shown
from varimap.papers.base import NEVER_MADE, Item
from varimap.papers.page import Origin, Page, Value
from varimap.papers.registry import PAPERS
from varimap.tables.runs import TableSchema

_NOT_MADE = "not made"


class Outcome(NamedTuple):
    """What came of one item."""

    item: Item
    source: str
    note: str
    made: Result
    values: list[Value]


def _by_role(written: object) -> object:
    return {str(name): name for name in written} if isinstance(written, list) else written


class PaperAnalysis(Analysis):
    """Redraws a paper's figures and tables from a study, and sets its values beside ours."""

    paper: str
    """The paper, such as `moana`."""
    uses: Annotated[
        dict[str, str],
        BeforeValidator(_by_role, json_schema_input_type=list[str] | dict[str, str]),
    ]
    """The experiment or analysis in each of the paper's roles, or a list of those that are named
    after their roles. What needs a role that is left out is not made."""

    report_section = "paper"

    @field_validator("paper")
    @classmethod
    def _known(cls, name: str) -> str:
        if name not in PAPERS:
            raise InputError(unknown("paper", name, PAPERS))
        return name

    def experiments(self) -> dict[str, str]:
        roles = PAPERS[self.paper].experiments
        return {role: name for role, name in self.uses.items() if role in roles}

    def upstream(self) -> list[str]:
        roles = PAPERS[self.paper].analyses
        return list(dict.fromkeys(name for role, name in self.uses.items() if role in roles))

    def check(self, schemas: Mapping[str, TableSchema]) -> None:
        if self.where:
            raise InputError("a paper chooses its own rows; filter what it uses", key="where")
        paper = PAPERS[self.paper]
        for role in self.uses:
            if role not in (roles := [*paper.experiments, *paper.analyses]):
                raise InputError(unknown("role", role, roles), key="uses")

    def run(self, inputs: Inputs) -> Result:
        outcomes = [self._make(item, inputs) for item in PAPERS[self.paper].items]
        done = [each.made for each in outcomes if each.source not in (_NOT_MADE, *NEVER_MADE)]
        # In a study that mixes both kinds of data, each exhibit carries its own mark.
        result = Result(synthetic=bool(done) and all(each.synthetic for each in done))
        result.say(f"{PAPERS[self.paper].citation}. {_overview(outcomes)}")
        result.answer("other", result.findings[0], 2 * ASKED_FOR)
        _add_comparison(result, outcomes)
        contents = pd.DataFrame(map(_contents_row, outcomes))
        result.add_table("contents", contents, "Where each of the paper's results comes from here.")
        for made in done:
            result.figures.drawings |= made.figures.drawings
            result.tables.update(made.tables)
            result.shown += made.shown
            result.findings += made.findings
        # The last warning is taken as the cause of a failure.
        for each in sorted(outcomes, key=lambda each: each.made.status == "failed"):
            if each.made.status != "ok":
                result.warn(f"{each.item.label} was not made. {each.note}")
            if each.made.status == "failed":
                result.status = "failed"
        return result

    def _make(self, item: Item, inputs: Inputs) -> Outcome:
        def without(note: str, source: str = _NOT_MADE, status: Status = "ok") -> Outcome:
            return Outcome(item, source, note, Result(status=status), [])

        if item.make is None:
            return without(item.note, item.source)
        uses = self._cast(inputs)
        if missing := [f"'{role}'" for role in item.needs if role not in uses]:
            return without(f"This study has nothing in the role of {listed(missing)}.")
        try:
            for role in item.needs:
                self._require_finished(role, uses[role], inputs)
            needed = {role: uses[role] for role in item.needs}
            page = Page(item.label, inputs, needed, _origin(item, needed.values(), inputs))
            item.make(page)
        except NotEnoughData as reason:
            return without(str(reason), status="skipped")
        except Exception as error:  # one item's trouble must not cost the others
            traceback.print_exc()
            known = isinstance(error, InputError)
            cause = f"It failed: {error if known else f'{type(error).__name__}: {error}'}"
            return without(cause, status="failed")
        return Outcome(item, page.source, page.note, page.made, page.values)

    def _cast(self, inputs: Inputs) -> dict[str, str]:
        uses = dict(self.uses)
        for role, other in PAPERS[self.paper].fallbacks.items():
            unfilled = role not in uses or inputs.upstream[uses[role]].status == "skipped"
            if unfilled and other in uses:
                uses[role] = uses[other]
        return uses

    def _require_finished(self, role: str, name: str, inputs: Inputs) -> None:
        if (method := PAPERS[self.paper].analyses.get(role)) is None:
            return
        results = inputs.upstream[name]
        if results.method != method:
            raise InputError(f"the role '{role}' takes a {method} analysis, which '{name}' is not")
        if results.status != "ok":
            outcome = "failed" if results.status == "failed" else "was skipped"
            raise NotEnoughData(f"The analysis '{name}' {outcome}.")


def _origin(item: Item, names: Iterable[str], inputs: Inputs) -> Origin:
    """A site may fill a role with its own runs, or with a simulated system's."""
    synthetic, measured = item.source == "simulation", []
    for name in names:
        if name in inputs.upstream:
            synthetic |= bool(inputs.upstream[name].synthetic)
            schema = inputs.upstream[name].schema
        else:
            schema = inputs.tables[name].schema
            synthetic |= schema.synthetic
        measured += [schema.measured] if schema else []
    return Origin(item.source_given(synthetic=synthetic, measured=measured), synthetic, item.note)


def _add_comparison(result: Result, outcomes: list[Outcome]) -> None:
    values = [
        {"item": each.item.label, **value._asdict(), "source": each.source}
        for each in outcomes
        for value in each.values
    ]
    columns = ["item", "quantity", "paper", "ours", "unit", "source", "note"]
    exact = pd.DataFrame(values, columns=columns, dtype=object)
    result.add_table("comparison", exact.astype("str"))
    # The report shows a copy in which each row has its own unit.
    for side in ("paper", "ours"):
        exact[side] = [_value_text(row[side], row["unit"]) for row in values]
    result.details["comparison_in_units"] = exact.drop(columns="unit").astype("str")
    if values:
        result.show_table("comparison_in_units", "The paper's values beside ours.")


def _contents_row(outcome: Outcome) -> dict[str, str]:
    item, made = outcome.item, outcome.made
    files = [*(f"{name}.png" for name in made.figures), *(f"{name}.csv" for name in made.tables)]
    row = {"item": item.label, "shows": item.about, "source": outcome.source}
    return row | {"files": " ".join(files), "note": outcome.note}


def _value_text(value: float | str | None, unit: str) -> str:
    return value if isinstance(value, str) else "–" if value is None else shown(value, unit, 4)


def _overview(outcomes: list[Outcome]) -> str:
    labels: dict[str, list[str]] = {}
    for each in outcomes:
        if each.source != "no data":
            labels.setdefault(each.source, []).append(each.item.label)
    return " ".join(f"{key.capitalize()}: {listed(items, 30)}." for key, items in labels.items())
