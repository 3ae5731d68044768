"""Several files' rows as one table."""

import pandas as pd

from varimap.errors import InputError
from varimap.tables.importing.parts import TABLE, Part, plain


def combined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    formats = list(dict.fromkeys(part.format for part in parts))
    whole = Part(pd.DataFrame(), format=" and ".join(formats))
    spellings: dict[str, str] = {}
    units: dict[str, tuple[str, str]] = {}
    frames = []
    for part in parts:
        part.rename(_respelt(part, spellings))
        frame = part.frame
        for name, values in frame.select_dtypes("number").items():
            if values.notna().any():
                _check_unit(str(name), (part.units.get(str(name), ""), part.files[0]), units)
        if part.format == TABLE:
            frame = _marked_with_file(frame, part.files[0])
        frames.append(frame.assign(tool=part.format) if len(formats) > 1 else frame)
        whole.headings |= part.headings
        whole.metrics |= part.metrics
        for role in ("keys", "factors", "settings", "categorical"):
            setattr(whole, role, list(dict.fromkeys(getattr(whole, role) + getattr(part, role))))
        whole.files += part.files
        whole.traces |= part.traces
        whole.synthetic |= part.synthetic
    whole.units = {name: unit for name, (unit, _) in units.items() if unit}
    whole.frame = of_one_type(pd.concat(frames, ignore_index=True))
    return whole


def _respelt(part: Part, spellings: dict[str, str]) -> dict[str, str]:
    """Each column under the name that the first file gave it."""
    own = [str(name) for name in part.frame.columns]
    names = {name: spellings.get(plain(name), name) for name in own}
    if len(set(names.values())) < len(own):
        names = {name: name for name in own}
    for name in own:
        spellings.setdefault(plain(name), name)
    return names


def _check_unit(name: str, stated: tuple[str, str], units: dict[str, tuple[str, str]]) -> None:
    first = units.setdefault(name, stated)
    if first[0] != stated[0]:
        both = " and ".join(f"{unit or 'no unit'} in {file}" for unit, file in (first, stated))
        raise InputError(f"'{name}' has {both}; give it a `unit`, or read the files apart")


def _marked_with_file(frame: pd.DataFrame, file: str) -> pd.DataFrame:
    """Each file numbers its runs from the start, and those are different runs."""
    for name in frame.columns:
        if plain(name) == "run":
            frame = frame.assign(**{name: f"{file}:" + as_labels(frame[name])})
    return frame if "file" in frame else frame.assign(file=file)


def of_one_type(frame: pd.DataFrame) -> pd.DataFrame:
    """A column with text in some rows and numbers in others becomes text."""
    for name in frame.columns[frame.dtypes == "object"]:
        if pd.api.types.infer_dtype(frame[name]) == "boolean":
            frame[name] = frame[name].astype("boolean")
        else:
            frame[name] = as_labels(frame[name])
    return frame


def as_labels(values: pd.Series) -> "pd.Series[str]":
    """Any values as text, with 2.0 as `2`. What is missing stays so."""
    if values.dtype == "str":
        return values
    if values.dtype.kind in "iu":
        return values.astype("int64[pyarrow]").astype("str")
    codes, distinct = pd.factorize(values)
    labels = pd.array([_label(value) for value in distinct], dtype="str")
    return pd.Series(labels.take(codes, allow_fill=True), index=values.index)


def _label(value: object) -> str:
    if pd.api.types.is_bool(value):
        return str(value).lower()
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix("+00:00").removesuffix(" 00:00:00")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
