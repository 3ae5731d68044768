"""The restricted expressions of `where`, `derived` and row filters."""

import ast
import math
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from simpleeval import EvalWithCompoundTypes, InvalidExpression

from varimap.errors import InputError, unknown
from varimap.study.units import UNITS, Value, amount, canonical, quantity

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f.__name__: f for f in (abs, min, max, round, int, float, str)},
    **{f.__name__: f for f in (math.ceil, math.floor, math.sqrt, math.exp, math.gcd)},
    **{f.__name__: f for f in (math.log, math.log2, math.log10)},
}
_CONSTANTS = {"true": True, "false": False}
_MOST_REMEMBERED = 100_000
_FORBIDDEN = (ast.Attribute, ast.Lambda, ast.NamedExpr, ast.comprehension, ast.Starred)
_TOKEN = re.compile(
    r"""(?P<text>'[^']*'|"[^"]*")|`(?P<name>[^`]+)`"""
    rf"|(?<![\w.])(?P<quantity>\d+\.?\d*\s?(?:{'|'.join(sorted(UNITS, key=len, reverse=True))}))\b"
    r"|(?<![\w.])(?P<misspelt>\d+\.?\d*[A-DF-Za-df-z][A-Za-z]*)\b"
)
_BEFORE_A_LEVEL = re.compile(r"([=!]=|\bin\s*[\[(][^\])]*)\s*$")


class Expression:
    """Arithmetic, comparisons and a few functions over named values.

    Numbers may carry units (`size >= 4KiB`). A name with spaces goes in backticks.
    """

    def __init__(self, text: str, known: Collection[str]) -> None:
        self.text = text
        self._spelt: dict[str, str] = {}
        try:
            self._tree = ast.parse(_TOKEN.sub(self._plain, text).strip(), mode="eval").body
        except SyntaxError:
            hint = "; compare with ==" if re.search(r"(?<![<>=!])=(?!=)", text) else ""
            if re.search(r"(?<!['\"])\b\d{4}-\d\d-\d\d", text):
                hint = "; put a date in quotes"
            raise InputError(f"'{text}' is not a valid expression{hint}") from None
        self._names = self._checked_names(known)
        self.names = list(self._names.values())
        self._evaluator = EvalWithCompoundTypes(functions=dict(FUNCTIONS))
        self._answers: dict[tuple[object, ...], Value] = {}

    def _plain(self, token: re.Match[str]) -> str:
        if token["name"]:
            return self._spelt.setdefault(token["name"], f"quoted_{len(self._spelt)}")
        if token[0].endswith("d") and _BEFORE_A_LEVEL.search(token.string, 0, token.start()):
            return repr(token[0])  # as a level, 3d is text
        if token["quantity"] and (found := quantity(token["quantity"])):
            return repr(found.value)
        if token["misspelt"]:
            amount(token["misspelt"], "B")
        return token[0]

    def _checked_names(self, known: Collection[str]) -> dict[str, str]:
        written = {alias: name for name, alias in self._spelt.items()}
        nodes = list(ast.walk(self._tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        names = {}
        for node in nodes:
            if isinstance(node, _FORBIDDEN):
                raise InputError(f"'{self.text}' may hold only arithmetic, comparisons and names")
            if isinstance(node, ast.BitXor):
                raise InputError(f"in '{self.text}', write a power as ** and not as ^")
            if not isinstance(node, ast.Name):
                continue
            name = written.get(node.id, node.id)
            if node in called:
                if name not in FUNCTIONS:
                    raise InputError(unknown("function", name, FUNCTIONS))
            elif name in known:
                names[node.id] = name
            elif name not in _CONSTANTS:
                raise InputError(unknown("name", name, known))
        return names

    def __call__(self, values: Mapping[str, Any]) -> Value:
        # A large design repeats the few combinations that one expression looks at.
        used = tuple(values[name] for name in self.names)
        if used not in self._answers:
            if len(self._answers) == _MOST_REMEMBERED:
                self._answers.clear()
            self._answers[used] = self._evaluate(used)
        return self._answers[used]

    def _evaluate(self, used: tuple[object, ...]) -> Value:
        self._evaluator.names = _CONSTANTS | dict(zip(self._names, used, strict=True))
        try:
            answer = self._evaluator.eval(self.text, previously_parsed=self._tree)
            if isinstance(answer, str):
                return str(answer)
            return answer if isinstance(answer, bool) else canonical(answer)
        except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError) as error:
            at = ", ".join(f"{n}={v}" for n, v in zip(self.names, used, strict=True))
            raise InputError(f"'{self.text}' fails{' at ' if at else ''}{at}: {error}") from None
