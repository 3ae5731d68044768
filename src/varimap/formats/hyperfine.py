"""hyperfine's `--export-json`, the one export that keeps every run."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

from varimap.formats.base import Format, Row, ToolRun
from varimap.formats.text import quoted, typed
from varimap.study.fields import Metric

_DOCUMENT = re.compile(r'"results"\s*:\s*\[\s*\{')
_RESULT = re.compile(r"\s*\[\s*(?=\{)|\s*,\s*(?=\{)")
_OWN_COLUMNS = ("command", "seconds", "status", "reason")


class HyperfineOutput(Format):
    name = "hyperfine"
    metrics = {"seconds": Metric(unit="s", better="lower")}

    def recognises(self, text: str) -> bool:
        return bool(_DOCUMENT.search(text)) and '"command"' in text and '"stddev"' in text

    def runs(self, text: str, skipped: list[str]) -> list[ToolRun]:
        runs = []
        for document in _DOCUMENT.finditer(text):
            results = _results(text, text.index("[", document.start()), skipped)
            for result, command in zip(results, _told_apart(results, skipped), strict=True):
                runs += _runs(result, command, skipped)
        return runs


def _results(text: str, at: int, skipped: list[str]) -> list[dict[str, Any]]:
    """One at a time, so that a file that is cut short still gives the whole ones."""
    results = []
    while start := _RESULT.match(text, at):
        try:
            result, at = json.JSONDecoder().raw_decode(text, start.end())
        except (ValueError, RecursionError):
            break
        if _is_whole(result):
            results.append(result)
        else:
            skipped.append(f"skipped {quoted(str(result.get('command')))}, which lists no times")
    if not text[at : at + 200].lstrip().startswith("]"):
        skipped.append(f"the JSON is cut short or damaged after result {len(results)}")
    return results


def _is_whole(result: dict[str, Any]) -> bool:
    times, codes = result.get("times"), result.get("exit_codes", [])
    return (
        isinstance(result.get("command"), str)
        and isinstance(result.get("parameters", {}), dict)
        and isinstance(times, list)
        and all(type(time) in (int, float) for time in times)
        and isinstance(codes, list)
        and len(codes) in (0, len(times))
    )


def _told_apart(results: list[dict[str, Any]], skipped: list[str]) -> list[str]:
    """Results with one name, or one command and another `--prepare`, are numbered in order."""
    commands = _commands(results)
    keys = [(c, str(result.get("parameters"))) for c, result in zip(commands, results, strict=True)]
    repeated = dict.fromkeys(command for (command, _), n in Counter(keys).items() if n > 1)
    skipped += [f"several results are called {quoted(c)}, so they are numbered" for c in repeated]
    seen: Counter[tuple[str, str]] = Counter()
    for position, key in enumerate(keys):
        seen[key] += 1
        if key[0] in repeated:
            commands[position] += f" #{seen[key]}"
    return commands


def _commands(results: list[dict[str, Any]]) -> list[str]:
    """Each command as it was typed, with `{threads}` where hyperfine filled in a parameter.

    Otherwise the command would differ for every value, and hide the parameter as a factor.
    hyperfine runs the same commands in the same order for each set of values.
    """
    seen: Counter[str] = Counter()
    alike = defaultdict(list)
    for position, result in enumerate(results):
        values = str(result.get("parameters"))
        alike[seen[values]].append(position)
        seen[values] += 1
    commands = [result["command"] for result in results]
    for positions in alike.values():
        if template := _template([results[position] for position in positions]):
            for position in positions:
                commands[position] = template
    return commands


def _template(results: list[dict[str, Any]]) -> str | None:
    """What all these commands have in common, if they differ only by their parameters."""
    rests = [result["command"] for result in results]
    parameters = [result.get("parameters", {}) for result in results]
    varying = [n for n in parameters[0] if len({str(each.get(n)) for each in parameters}) > 1]
    template = ""
    while len(set(rests)) > 1:
        for name in varying:
            values = [str(each.get(name)) for each in parameters]
            if all(map(str.startswith, rests, values)):
                template += f"{{{name}}}"
                rests = list(map(str.removeprefix, rests, values))
                break
        else:
            if len({rest[:1] for rest in rests}) > 1:
                return None
            template, rests = template + rests[0][0], [rest[1:] for rest in rests]
    return template + str(rests[0])


def _runs(result: dict[str, Any], command: str, skipped: list[str]) -> list[ToolRun]:
    written = {
        f"hyperfine_{name}" if name in _OWN_COLUMNS else name: str(value)
        for name, value in result.get("parameters", {}).items()
    }
    settings: Row = {name: typed(text) for name, text in written.items()}
    settings["command"] = command
    codes = result.get("exit_codes") or [0] * len(result["times"])
    rows: list[Row] = [{"seconds": float(seconds), "status": "ok"} for seconds in result["times"]]
    for row, code in zip(rows, codes, strict=True):
        if code != 0:
            row |= {"status": "failed", "reason": f"exit status {code}" if code else "killed"}
    if failed := sum(code != 0 for code in codes):
        skipped.append(f"{failed} of the {len(rows)} runs of {quoted(result['command'])} failed")
    return [ToolRun(settings, [row], written=written) for row in rows]
