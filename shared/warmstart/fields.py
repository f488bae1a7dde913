"""The field types that events and requests share, and how their faults are worded."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, TypeAlias, TypeVar

from pydantic import ConfigDict, Field, GetPydanticSchema, ValidationError, WithJsonSchema
from pydantic_core import core_schema as core

from warmstart import limits
from warmstart.errors import InvalidInputError

CLOSED = ConfigDict(extra="forbid", use_attribute_docstrings=True)
"""Unknown fields are refused, so that a misspelt one is never taken for an absent one."""

_TEXT = core.str_schema(strict=True, min_length=1, max_length=limits.ID_LENGTH)
_SECONDS = core.float_schema(strict=True, allow_inf_nan=False, ge=0, le=limits.LATEST_TIME)


def _either(fault: str, *choices: core.CoreSchema) -> GetPydanticSchema:
    schema = core.union_schema(
        list(choices), mode="left_to_right", custom_error_type="invalid", custom_error_message=fault
    )
    return GetPydanticSchema(lambda _type, _handler: schema.copy())


Id: TypeAlias = Annotated[
    str,
    _either(
        f"an id is text of 1 to {limits.ID_LENGTH} characters, or a whole number",
        _TEXT,
        core.chain_schema(
            [core.no_info_after_validator_function(str, core.int_schema(strict=True)), _TEXT]
        ),
    ),
    WithJsonSchema({"type": ["string", "integer"], "minLength": 1, "maxLength": limits.ID_LENGTH}),
]

Time: TypeAlias = Annotated[
    float,
    _either(
        "a time is Unix seconds, or RFC 3339 with a zone, between 1970 and 2100",
        _SECONDS,
        core.chain_schema(
            [
                core.str_schema(strict=True, pattern=r"^\d{4}-"),
                core.no_info_after_validator_function(
                    datetime.timestamp, core.datetime_schema(tz_constraint="aware")
                ),
                _SECONDS,
            ]
        ),
    ),
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "number", "minimum": 0, "maximum": limits.LATEST_TIME},
                {"type": "string", "format": "date-time"},
            ]
        }
    ),
]

Stars: TypeAlias = Annotated[
    float, Field(strict=True, allow_inf_nan=False, ge=-limits.RATING_SIZE, le=limits.RATING_SIZE)
]
Share: TypeAlias = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=1)]

T = TypeVar("T")
R = TypeVar("R")
Many: TypeAlias = Annotated[list[T], Field(max_length=limits.EVENTS_PER_REQUEST, fail_fast=True)]


def describe(error: ValidationError) -> str:
    """Name the first few fields at fault. Values are left out, as they may be private."""
    if error.error_count() > 1000:  # Listing them would take seconds.
        return f"{error.error_count()} fields are unknown or at fault"
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    lines = []
    for fault in faults[:3]:
        # A name in angle brackets says which kind of event was tried; it is not a field.
        path = [str(part)[:50] for part in fault["loc"] if not str(part).startswith("<")]
        message = fault["msg"].removeprefix("Value error, ")[:200]
        lines.append(f"{'.'.join(path)}: {message}" if path else message)
    return "; ".join(lines)


def each_in_place(rule: Callable[[T], R], events: Sequence[T], field: str = "") -> list[R]:
    """Apply a rule to each event. Among several, a fault says which one it is in."""
    results = []
    try:
        for event in events:
            results.append(rule(event))
    except InvalidInputError as error:
        place = f"{field}{len(results)}." if field or len(events) > 1 else ""
        raise InvalidInputError(f"{place}{error}") from None
    return results
