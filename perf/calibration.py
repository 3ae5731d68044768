"""Coverage, false alarms and power of every interval and verdict, under hostile truths.

Name modules of `hostile/`, or cases in them, to run only those.
"""

import importlib
import pkgutil
import sys

import hostile
from harness import report
from threadpoolctl import threadpool_limits


def cases():
    for found in pkgutil.iter_modules(hostile.__path__):
        module = importlib.import_module(f"hostile.{found.name}")
        yield from ((found.name, each) for each in getattr(module, "CASES", ()))


def main(wanted):
    for module, case in cases():
        if wanted and not {module, case.__name__} & wanted:
            continue
        for figure in case(case.trials):
            style = ".1%" if figure.trials else ".2f"
            limits = {"at least": figure.at_least, "at most": figure.at_most}
            target = ", ".join(f"{k} {v:{style}}" for k, v in limits.items() if v is not None)
            of = f" of {figure.trials:,}" if figure.trials else ""
            what = f"{module}: {figure.truth}: {figure.measure}"
            met = figure.meets_target() if target else None
            report(what, f"{figure.value:{style}}{of}", target, met)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(set(sys.argv[1:]))
