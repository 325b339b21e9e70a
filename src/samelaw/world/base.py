"""What all validated, frozen data shares."""

import difflib
import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from samelaw.errors import InputError

Array = NDArray[np.float64]

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)  # Building one is slow.


class Frozen(BaseModel):
    """Immutable, hashable data that refuses unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"must run from low to high, not from {bounds[0]:g} to {bounds[1]:g}")
    return bounds


ORDERED = AfterValidator(_ordered)


def validated[T](kind: type[T], data: Any, source: str) -> T:
    """`data` as a `kind`, or an InputError that names `source` and each field at fault."""
    try:
        return cast(T, _adapter(kind).validate_python(data))
    except ValidationError as error:
        faults = error.errors()
        missing = [str(fault["loc"][-1]) for fault in faults if fault["type"] == "missing"]
        described = "; ".join(_describe(fault, missing) for fault in faults[:5])
        raise InputError(f"{source}: {described}") from None


def _describe(fault: ErrorDetails, missing: list[str]) -> str:
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        meant = difflib.get_close_matches(str(fault["loc"][-1]), missing, n=1)
        cause = f"unknown field (did you mean {meant[0]}?)" if meant else "unknown field"
    elif isinstance(fault["input"], str | int | float) and fault["type"] != "value_error":
        cause += f", not {fault['input']!r}"
    return f"{field.lstrip('.')}: {cause}" if field else cause


def keyed_generator(*key: object) -> np.random.Generator:
    """The random stream that `key` names.

    NumPy fixes only the raw stream between versions, so draws that must be the same everywhere
    go through `random` or `uniform`.
    """
    digest = hashlib.sha256("\x1f".join(map(str, key)).encode()).digest()
    return np.random.Generator(np.random.PCG64(int.from_bytes(digest)))
