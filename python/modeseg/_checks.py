"""Checks the types of options. The crate checks their values."""

import numbers
import sys
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise ValueError(f"{name} is too large for a float")
    return float(value)


def whole(name: str, value: Any, low: int = 0, high: int = sys.maxsize) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        bound = f"at least {low}" if int(value) < low else f"at most {high}"
        raise ValueError(f"{name} is {value}, but must be {bound}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if not isinstance(value, str) or value not in allowed:
        error = ValueError if isinstance(value, str) else TypeError
        raise error(f"{name} is {value!r}, but must be one of {', '.join(map(repr, allowed))}")
    return value


def optional(check: Callable[[str, Any], T], name: str, value: Any) -> T | None:
    return None if value is None else check(name, value)


def several(name: str, values: Any) -> list[float]:
    if isinstance(values, str) or not np.iterable(values):
        raise TypeError(f"{name} must be a sequence of numbers, not {values!r}")
    return [number(f"each of {name}", value) for value in values]


def temperature(value: Any) -> str | float:
    if isinstance(value, str):
        return choice("temperature", value, ["static", "dynamic"])
    return number("temperature", value)


def keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")


def exclusive(**options: Any) -> None:
    given = [name for name, value in options.items() if value is not None and value is not False]
    if len(given) > 1:
        raise ValueError(f"{given[0]} and {given[1]} cannot both be given")
