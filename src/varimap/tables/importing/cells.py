"""Columns of text, made into numbers in base units, dates, truth values or labels."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from varimap.counting import counted
from varimap.errors import InputError
from varimap.study.imports import ImportedFactor, ImportedMetric
from varimap.study.units import KINDS, UNITS, to_base
from varimap.tables.importing.dates import as_dates
from varimap.tables.importing.headings import any_unit, known_unit
from varimap.tables.importing.numbers import EITHER_WAY, Written, durations, matches, taken_apart
from varimap.tables.importing.parts import MOST_LEVELS, Ambiguous, Named, Request

# The apostrophe that `write_csv` puts before text that a spreadsheet would run.
PROTECTED = r"^'('*\s*[=+\-@\t\r])"
_MOST_SPELLINGS = 10_000


@dataclass
class Context:
    """What the rest of the file says about a column's cells."""

    request: Request
    delimiter: str
    marks: set[str] = field(default_factory=set)
    """The decimal marks that the file's numbers plainly use."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class TextColumn:
    name: str
    cells: pa.ChunkedArray
    unit: str
    """As the study or else the heading states it; once typed, the base unit."""
    named: Named | None

    @cached_property
    def _plain(self) -> pa.ChunkedArray | None:
        """The quick way, for numbers as programs write them."""
        first = self.cells[:200]
        for kind in () if matches(first, "^0[xX]").any() else (pa.int64(), pa.float64()):
            try:
                first.cast(kind)
                return self.cells.cast(kind)
            except pa.ArrowInvalid:
                continue
        return None

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        """Each distinct cell is looked at once. Where none repeats, finding that out is wasted."""
        if self.cells.null_count or pc.count_distinct(self.cells[:10_000]).as_py() < 9_900:
            return pc.dictionary_encode(self.cells).combine_chunks()
        positions = np.arange(len(self.cells), dtype=np.int32)
        return pa.DictionaryArray.from_arrays(positions, self.cells.combine_chunks())

    @cached_property
    def _written(self) -> Written:
        return taken_apart(self._encoded.dictionary)

    @cached_property
    def _needs_its_point(self) -> bool:
        return any(
            (matches(cells, r"\.") & ~matches(cells, EITHER_WAY)).any()
            for cells in (self.cells[:200], self.cells)
        )

    @property
    def _is_label(self) -> bool:
        return isinstance(self.named, ImportedFactor) and self.named.categorical and not self.unit

    @cached_property
    def _holds_words(self) -> bool:
        """A glance at the first cells spares millions of ids or dates a closer look."""
        first = self.cells[:1000].drop_null()
        if isinstance(self.named, ImportedMetric) or len(first) < 1000:
            return False
        written = taken_apart(first.combine_chunks())
        return not (written.point | written.comma | written.missing | written.infinite).any()

    def marks(self) -> set[str]:
        """The decimal marks that this column plainly uses, if it is one of numbers."""
        if self._is_label or (self._plain is not None and self._plain.type == pa.int64()):
            return set()
        if self._plain is not None:
            return {"."} if self._needs_its_point else set()
        if self._holds_words:
            return set()
        written = self._written
        return written.marks if (written.point | written.comma | written.missing).all() else set()

    def typed(self, context: Context) -> pd.Series:
        if self._plain is not None and not self._is_label and not self._in_doubt(context):
            return self._converted(self._plain.to_pandas())
        distinct = self._encoded.dictionary
        if not self._is_label:
            if not self._holds_words and (numbers := self._numbers(context)) is not None:
                return numbers
            if (
                isinstance(self.named, ImportedMetric)
                and (seconds := durations(distinct)) is not None
            ):
                self.unit = "s"
                return self._spread(pd.Series(seconds))
            if (dates := as_dates(distinct, context.request.reading.dates)) is not None:
                return self._spread(dates)
        if len(distinct) < 9 and matches(distinct, "^(?i:true|false)$").all():
            truth = self._spread(pd.Series(matches(distinct, "^[tT]"), dtype="boolean"))
            return truth if self.cells.null_count else truth.astype(bool)
        return self.as_text()

    def as_text(self) -> pd.Series:
        self.unit = ""
        labels = self._encoded.dictionary
        if pc.any(pc.starts_with(labels, "'")).as_py():
            labels = pc.replace_substring_regex(labels, PROTECTED, r"\1")
        if not pc.all(pc.string_is_ascii(labels)).as_py():
            labels = pc.utf8_normalize(labels, "NFC")
        return self._spread(labels.to_pandas())

    def as_levels(self) -> pd.Categorical | None:
        """The cells as written, if they may be a setting's levels or ids."""
        if self.unit or isinstance(self.named, ImportedMetric):
            return None
        first = self.cells[:1000]
        if self.named is None and pc.count_distinct(first).as_py() > MOST_LEVELS:
            return None
        codes = self._encoded.indices.fill_null(-1).to_numpy()
        texts = pd.Index(self._encoded.dictionary.to_pandas())
        if len(texts) > _MOST_SPELLINGS or not texts.is_unique:
            return None
        return pd.Categorical.from_codes(codes, texts, validate=False)

    def _spread(self, distinct: pd.Series) -> pd.Series:
        codes = self._encoded.indices.fill_null(-1).to_numpy()
        return pd.Series(distinct.array.take(codes, allow_fill=True), copy=False)

    def _converted(self, numbers: pd.Series) -> pd.Series:
        numbers, self.unit = in_base_unit(numbers, self.unit)
        return numbers

    def _in_doubt(self, context: Context) -> bool:
        """Whether the points in plain numbers might group thousands."""
        decimal = context.request.reading.decimal
        if self._plain is None or self._plain.type == pa.int64() or decimal == ".":
            return False
        possible = decimal == "," or context.delimiter == ";" or "," in context.marks
        return possible and not self._needs_its_point

    def _numbers(self, context: Context) -> pd.Series | None:
        written, decimal = self._written, context.request.reading.decimal
        suffixes = pc.dictionary_encode(written.suffixes)
        units = [_unit_after_number(suffix) for suffix in suffixes.dictionary.to_pylist()]
        which = suffixes.indices.to_numpy()
        # Beside numbers with points, "0,1" is a list of cores or a pair of sizes.
        lists = "." in context.marks - written.marks and not isinstance(self.named, ImportedMetric)
        valid = written.point | (written.comma & (decimal == "," if decimal else not lists))
        valid &= np.array([unit is not None for unit in units], dtype=bool)[which]
        other = ~(valid | written.missing | written.infinite)
        if not valid.any() or (other.any() and not self._tolerates(other, valid, context)):
            return None
        digits = written.plain_digits(self._mark(valid, context), valid)
        numbers = np.array(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))
        negative = matches(self._encoded.dictionary.filter(written.infinite), "^-")
        numbers[written.infinite] = np.where(negative, -np.inf, np.inf)
        used = {units[each] or "" for each in np.unique(which[valid])}
        if (bare := self._unit_of_bare_numbers(used, context)) is None:
            return None
        for position in np.unique(which[valid]):
            cells = which == position
            numbers[cells] = _scaled(numbers[cells], units[position] or bare)
        self.unit = to_base(next(iter(used - {""}), bare))[0]
        pointed = any(matches(each, "[.eE]").any() for each in (digits[:200], digits))
        whole = self.unit in ("B", "Hz") or not (pointed or self.unit in KINDS)
        spread = self._spread(pd.Series(numbers))
        return as_integers(spread) if whole else spread

    def _tolerates(self, other: np.ndarray, valid: np.ndarray, context: Context) -> bool:
        """A metric may have a few cells that are not numbers. Any other such column is text."""
        rows = np.bincount(self._encoded.indices.drop_null(), minlength=len(other))
        count, numbers = int(rows[other].sum()), int(rows[valid].sum())
        example = self._encoded.dictionary[int(other.argmax())].as_py()
        cells = f"{counted(count, 'cell')} without a number, such as {example!r:.40}"
        if isinstance(self.named, ImportedMetric) and count <= numbers:
            context.warnings.append(f"'{self.name}' has {cells}, now left empty")
            return True
        if count <= numbers / 2 and context.request.uses(self.name):
            context.warnings.append(f"'{self.name}' is read as text, as it has {cells}")
        return False

    def _mark(self, valid: np.ndarray, context: Context) -> str:
        written = self._written
        if decimal := context.request.reading.decimal:
            return decimal
        if "," in written.marks and context.delimiter == ",":
            context.warnings.append(
                f"commas in '{self.name}' are read as decimal marks; if wrong, set `decimal` to '.'"
            )
        doubtful = written.either & valid
        if len(written.marks) == 1 or not doubtful.any():
            return min(written.marks, default=".")
        example = written.digits[int(doubtful.argmax())].as_py()
        if not written.marks and len(context.marks) == 1:
            (mark,) = context.marks
            if not matches(written.digits.filter(doubtful), f"[^-+0-9{mark}]").any():
                return mark
            # Only other columns suggest that this mark groups thousands. That is weak evidence, so
            # warn.
            if (mark, context.delimiter) in ((",", ";"), (".", ",")):
                context.warnings.append(
                    f"in '{self.name}', {example} is read as thousands; if wrong, set `decimal`"
                )
                return mark
        elif not (context.marks or context.delimiter == ";" or matches(written.digits, ",").any()):
            return "."
        raise Ambiguous(
            f"'{example}' could be {example.replace(',', '.')} or "
            f"{example.replace(',', '').replace('.', '')}; set `decimal` to '.' or ','"
        )

    def _unit_of_bare_numbers(self, used: set[str], context: Context) -> str | None:
        """None if the cells' units are of different kinds, so that they are only labels."""
        bases = {to_base(unit)[0] for unit in used - {""}}
        if len(bases) > 1:
            return None
        if not bases:
            return self.unit
        base = bases.pop()
        if self.unit and to_base(self.unit)[0] != base:
            kind = KINDS.get(base, base)
            raise InputError(f"its unit is given as {self.unit}, but its cells hold a {kind}")
        if "" in used and not self.unit and base in KINDS:
            context.warnings.append(
                f"some numbers in '{self.name}' have no unit and are taken as {base}; "
                "if they are not, set the column's `unit`"
            )
        return self.unit or base


def _unit_after_number(suffix: str) -> str | None:
    """Empty for a bare number, and None for a label such as `4k`, `2d` or `3rd`."""
    if not suffix or suffix in ("d", "S"):
        return None if suffix else ""
    return any_unit(suffix.strip())


def _scaled(numbers: np.ndarray, unit: str) -> np.ndarray:
    if unit not in UNITS:
        return numbers
    size = UNITS[unit][1]
    # Dividing by a whole number rounds once, so that 9 ms is exactly 0.009 s.
    with np.errstate(over="ignore"):
        return np.array(numbers / float(1 / size) if size < 1 else numbers * float(size))


def in_base_unit(numbers: pd.Series, unit: str) -> tuple[pd.Series, str]:
    unit = known_unit(unit) or unit
    base, size = to_base(unit)
    if size == 1:
        return numbers, base
    scaled = pd.Series(_scaled(numbers.to_numpy(dtype=float), unit), index=numbers.index)
    if base == "Hz":
        # 1.1 GHz is a whole number of hertz, though 1.1 * 1e9 is not.
        scaled = scaled.round(3)
    return (as_integers(scaled) if base in ("B", "Hz") else scaled), base


def as_integers(numbers: pd.Series) -> pd.Series:
    """`numbers` as integers, if they all are."""
    if numbers.dtype.kind != "f":
        return numbers
    values = numbers.to_numpy(dtype=float, na_value=np.nan)
    whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
    return numbers.astype("int64") if whole else numbers
