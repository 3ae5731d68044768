"""The findings and tables of `requirements`, and its page for a vendor."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from varimap.analyses.answers import ASKED_FOR, VERDICT
from varimap.analyses.configurations import beside
from varimap.analyses.requirements import hardware as machines
from varimap.analyses.requirements import wording
from varimap.analyses.requirements.judging import FAIL, PASS, UNDECIDED, Verdicts
from varimap.analyses.result import Result
from varimap.counting import counted
from varimap.tables.runs import Runs, TableSchema
from varimap.version import __version__

PAGE = "acceptance.html"
_WORST_FIRST = {FAIL: 0, UNDECIDED: 1, PASS: 2}
_ROWS_ON_A_PAGE, _KINDS_ON_A_PAGE, _MOST_SENTENCES = 18, 6, 5


def presented(
    verdicts: Sequence[Verdicts], tries: Runs, hardware: pd.DataFrame | None, name: str
) -> Result:
    schema, nodes = tries.schema, machines.of_the_runs(hardware, tries.frame)
    table, lines = _table(verdicts, schema), pd.DataFrame(_lines(verdicts, schema))
    lines = lines.sort_values("verdict", key=lambda each: each.map(_WORST_FIRST), kind="stable")
    failing = _failing_nodes(verdicts, nodes)
    result = Result([_headline(verdicts), *_sentences(lines)])
    _answer(result, lines)
    for node, difference in [*failing.items()][:_MOST_SENTENCES]:
        result.say(f"What is unusual about {node}: {difference}.")
    passes = table["runs"][table["verdict"] == PASS]
    caution = _caution(int(passes.min())) if len(passes) else ""
    result.findings += filter(None, [caution])
    result.add_table("requirements", table)
    result.details["results"] = lines
    result.show_table("results", "Each result, with the interval on which its verdict rests.")
    if len(kinds := machines.alike(nodes)):
        result.add_table("hardware", nodes.reset_index())
        result.details["kinds"] = kinds
        result.show_table("kinds", "The nodes' hardware.")
    started = tries.frame["started"].dropna()
    days = dict.fromkeys(
        f"{day:%Y-%m-%d}" for day in (started.min(), started.max()) if len(started)
    )
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    result.files[PAGE] = environment.get_template(PAGE).render(
        name=name,
        headline=result.findings[0],
        about=[", ".join(tries.frame["system"].dropna().unique()), " to ".join(days)],
        synthetic=schema.synthetic,
        lines=lines.head(_ROWS_ON_A_PAGE).to_dict("records"),
        more_lines=max(len(lines) - _ROWS_ON_A_PAGE, 0),
        failing=[*failing.items()][:_KINDS_ON_A_PAGE],
        kinds=kinds.head(_KINDS_ON_A_PAGE),
        more_kinds=max(len(kinds) - _KINDS_ON_A_PAGE, 0),
        caution=caution,
        version=__version__,
    )
    return result


def _answer(result: Result, lines: pd.DataFrame) -> None:
    """Acceptance is what such a study is for, so it outweighs all else."""
    worst, weight = lines.iloc[0], VERDICT
    if worst["verdict"] == PASS:
        result.answer("fine", result.findings[0], weight)
        return
    result.answer("wrong", " ".join(result.findings[:2]), weight)
    if worst["verdict"] == FAIL:
        result.answer("action", f"Send the vendor {PAGE}, which has it all on one page.", ASKED_FOR)
    else:
        text = (
            "Measure more: `runs_needed` in requirements.csv says how many runs should decide it."
        )
        result.answer("action", text, ASKED_FOR)


def _table(verdicts: Sequence[Verdicts], schema: TableSchema) -> pd.DataFrame:
    points = pd.concat([each.points for each in verdicts], ignore_index=True)
    points = points.reindex(columns=list(dict.fromkeys([*schema.factors, *points])))
    numbers = pd.concat(
        [each.numbers.assign(requirement=str(each.requirement)) for each in verdicts],
        ignore_index=True,
    ).astype({"runs_needed": "Int64"})
    own = ["verdict", "value", "lower", "upper", "runs_needed", "runs", "bad_runs", "note"]
    return beside(points, numbers[["requirement", *own]])


def _lines(verdicts: Sequence[Verdicts], schema: TableSchema) -> Iterator[dict[str, object]]:
    """Where a requirement passes in many places, the nearest to its limit stands for them all."""
    room = max(_ROWS_ON_A_PAGE // len(verdicts), 1)
    for each in verdicts:
        numbers = each.numbers
        passed = numbers["verdict"] == PASS
        nearest = (numbers["value"][passed] - each.condition.limit).abs().sort_values().index
        is_folded = len(numbers) > room and len(nearest) > 1
        for row in [*np.flatnonzero(~passed), *(nearest[:1] if is_folded else sorted(nearest))]:
            place = wording.place(each, row, schema)
            if is_folded and passed[row]:
                place = f"{len(nearest):,} places; the nearest to the limit is {place}"
            yield {
                "requirement": str(each.requirement),
                "at": place,
                "verdict": numbers["verdict"][row],
                "result": wording.result_text(each, row),
                "runs": int(numbers["runs"][row]),
                "note": wording.remark(each, row),
            }


def _headline(verdicts: Sequence[Verdicts]) -> str:
    worst = [min(each.numbers["verdict"], key=_WORST_FIRST.__getitem__) for each in verdicts]
    failed, open_ = worst.count(FAIL), worst.count(UNDECIDED)
    if not (failed or open_):
        return f"Accepted: {len(worst)} of {counted(len(worst), 'requirement')} passed."
    counts = f"{failed} failed, {open_} undecided and {worst.count(PASS)} passed"
    word = "Not accepted" if failed else "Undecided"
    return f"{word}: of {counted(len(worst), 'requirement')}, {counts}."


def _sentences(lines: pd.DataFrame) -> Iterator[str]:
    groups = lines[lines["verdict"] != PASS].groupby(["requirement", "verdict"], sort=False)
    for _, own in [*groups][:_MOST_SENTENCES]:
        line = own.iloc[0]
        verb = "fails" if line["verdict"] == FAIL else "is undecided"
        place = f" at {line['at']}" * bool(line["at"])
        note = f"; {line['note']}" * bool(line["note"])
        others = f" It also {verb} in {counted(len(own) - 1, 'other place')}." * (len(own) > 1)
        runs = counted(line["runs"], "run")
        yield f"{line['requirement']} {verb}{place}: {line['result']} in {runs}{note}.{others}"


def _failing_nodes(verdicts: Sequence[Verdicts], nodes: pd.DataFrame) -> dict[str, str]:
    """Only where some node did better: if all fail, none is the odd one."""
    found: dict[str, str] = {}
    for each in verdicts:
        failed = each.numbers["verdict"] == FAIL
        if "node" in each.points and not failed.all():
            names = each.points["node"].astype(str)
            if "system" in each.points:
                names = each.points["system"] + "/" + names
            found |= {node: machines.unusual(nodes, node) for node in names[failed].unique()}
    return {node: difference for node, difference in found.items() if difference}


def _caution(runs: int) -> str:
    return (
        f"A pass rests on {counted(runs, 'run')} or more. So many can miss a slow run that comes "
        f"less often than once in {max(runs // 3, 2):,}."
    )
