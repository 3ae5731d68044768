"""Prints docs/papers/exhibits.md from the papers' classes and studies. `make docs` runs it."""

import re
from pathlib import Path

from varimap.analyses.base import find_analysis
from varimap.benchmarks.registry import BENCHMARKS
from varimap.papers.registry import PAPERS
from varimap.study.experiment import MeasuredExperiment
from varimap.study.loading import StudyFile

DOCS = Path(__file__).parent
INTRODUCTION = """# Every figure and table of the papers

Generated from the papers' classes and the studies in `config/papers/`.
[Paper studies](../papers.md) explains the sources and the roles."""


def studies():
    """By paper: its study's name, the study, and what plays each role."""
    found = {}
    for path in sorted((DOCS.parent / "config" / "papers").glob("*.yaml")):
        if not path.stem.endswith("-full"):
            study = StudyFile(path=path, text=path.read_text()).study
            for settings in study.analyses.values():
                if settings["method"] == "paper":
                    found[settings["paper"]] = path.stem, study, find_analysis(settings).uses
    return found


def experiments_behind(name, study):
    if name in study.experiments:
        return [study.experiments[name]]
    names = find_analysis(study.analyses[name]).experiments().values()
    return [study.experiments[each or next(iter(study.experiments))] for each in names]


def source_in(study, uses, item):
    if not set(item.needs) <= set(uses):
        return "not made"
    read = [each for role in item.needs for each in experiments_behind(uses[role], study)]
    measured = [isinstance(each, MeasuredExperiment) for each in read]
    benchmarks = [BENCHMARKS[each.benchmark] for each in read if getattr(each, "benchmark", None)]
    synthetic = item.source == "simulation" or any(each.synthetic for each in benchmarks)
    return item.source_given(synthetic=synthetic, measured=measured)


def place(item):
    """Figures, then tables, each by number; then the results in the text."""
    kinds = [item.label.startswith(kind) for kind in ("Figure", "Table")]
    numbers = [int(number) for number in re.findall(r"\d+", item.label)]
    return [kinds.index(True), *numbers] if any(kinds) else [len(kinds)]


def main():
    print(INTRODUCTION)
    for key, (name, study, uses) in studies().items():
        notes = f" See its [notes]({name}.md)." if (DOCS / "papers" / f"{name}.md").exists() else ""
        print(f"\n## {name}\n\n{PAPERS[key].citation}.{notes}\n")
        print("| item | shows | source | roles | note |\n|---|---|---|---|---|")
        for item in sorted(PAPERS[key].items, key=place):
            roles = ", ".join(f"`{role}`" for role in item.needs)
            cells = item.label, item.about, source_in(study, uses, item), roles, item.note
            print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")


if __name__ == "__main__":
    main()
