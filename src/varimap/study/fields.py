"""The base of every typed part of a study, and the field types that they share."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema

from varimap.errors import InputError, unknown
from varimap.study.units import NUMBER, amount, to_base


class Section(BaseModel):
    """A mapping in the study file. A field's docstring is its entry in the reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _expand_and_check_keys(cls, written: Any) -> Any:
        if not isinstance(written, Mapping | BaseModel):
            written = cls.long_form(written)
        if isinstance(written, Mapping) and cls.model_config.get("extra") == "forbid":
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in written:
                if key not in keys:
                    raise InputError(unknown("key", str(key), keys))
            # A key whose entries are all commented out is null to YAML.
            empty = [name for name, field in cls.model_fields.items() if field.default in ({}, [])]
            written = {k: v for k, v in written.items() if v is not None or k not in empty}
        return written

    @classmethod
    def long_form(cls, short: Any) -> Any:
        """The mapping that a bare value stands for."""
        return short

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        schema = handler(core_schema)
        if (
            cls.long_form("") != ""
        ):  # it has a short form, to which the long one's keys do not apply
            scalars = ["string", "number", "boolean", "array"]
            handler.resolve_ref_schema(schema)["type"] = ["object", *scalars]
        return schema


S = TypeVar("S", bound=BaseModel)


def validated(section: type[S], written: object) -> S:
    """Build a section, or raise the first fault as one line with its key."""
    try:
        return section.model_validate(written)
    except ValidationError as faults:
        fault = faults.errors()[0]
    key = _key_in(written, fault["loc"], keep_last=fault["type"] == "missing")
    inner = fault.get("ctx", {}).get("error")
    if isinstance(inner, InputError):
        raise InputError(inner.cause, key=".".join(filter(None, [key, inner.key])))
    if fault["type"] == "missing":
        raise InputError("this key is required", key=key)
    if inner is not None:
        raise InputError(str(inner), key=key)
    wanted = fault["msg"].split(", unable")[0].replace("Input should be", "expected")
    if fault["type"] in ("model_type", "dict_type"):
        wanted = "expected keys and values"
    raise InputError(f"{wanted[0].lower()}{wanted[1:]}, not {fault['input']!r:.60}", key=key)


def _key_in(written: object, location: tuple[int | str, ...], *, keep_last: bool) -> str:
    """Pydantic's location without the steps that the user did not write (union branches)."""
    steps = []
    for position, step in enumerate(location, start=1):
        if isinstance(written, Mapping) and step in written:
            written = written[step]
        elif isinstance(written, list) and isinstance(step, int):
            written, step = written[step], step + 1
        elif not (keep_last and position == len(location)):
            continue
        steps.append(str(step))
    return ".".join(steps)


def as_list(written: object) -> object:
    return written if isinstance(written, list | tuple) else [written]


def from_percent(written: object) -> object:
    """`5%` is 0.05. Anything else is left for the field to judge."""
    match = re.fullmatch(rf"\s*({NUMBER})\s*%\s*", str(written))
    return float(Decimal(match[1]) / 100) if match else written


_WITH_UNIT = WithJsonSchema({"type": ["number", "string"]})
Size = Annotated[int, Field(ge=0), BeforeValidator(lambda v: amount(v, "B")), _WITH_UNIT]
Duration = Annotated[float, Field(ge=0), BeforeValidator(lambda v: amount(v, "s")), _WITH_UNIT]
Count = Annotated[int, Field(ge=1, strict=True)]
ONE_OR_MORE = BeforeValidator(as_list, json_schema_input_type=float | str | list[float | str])
"""For a list of numbers, which may have units."""
Names = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
OR_PERCENT = BeforeValidator(from_percent, json_schema_input_type=float | str)
Tolerance = Annotated[float, Field(ge=0, lt=1), OR_PERCENT]
Better = Literal["higher", "lower"]
DAYS_OF_A_HISTORY = 28
"""With runs on so many dates, a table gets `bad_days` by default."""


class Metric(Section):
    """What a measured number means."""

    unit: str = ""
    """The unit of the number as written. Sizes, rates and times are converted to B, B/s and s."""
    better: Better | None = None
    """`higher` or `lower`. With no direction, nothing is ranked."""
    fixed: Literal["work", "duration"] | None = None
    """For a rate: what is the same in every run. Fixed `work` is judged by total time, and a fixed
    `duration` by the mean rate. Left out: both must agree."""

    def in_base_units(self) -> "Metric":
        return Metric(unit=to_base(self.unit)[0], better=self.better, fixed=self.fixed)
