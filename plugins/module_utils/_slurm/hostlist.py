"""Slurm's lists of names, such as `node[01-04,7],gpu1`. Device files are listed the same way."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable

from .._errors import GpuopsError

MAX_NAMES = 100_000

_ONE_NAME = re.compile(r"[^,\s\[\]]+")
_ITEM = re.compile(r"(?:[^,\s\[\]]|\[[^\[\]]*\])+")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")
_NUMBERED = re.compile(r"(.*?)([0-9]*)")


def expand(text: str) -> list[str]:
    if _ONE_NAME.fullmatch(text):
        return [text]
    if _ITEM.sub("", text).strip(", \t"):
        raise GpuopsError(f"the brackets in {text!r} do not match")
    names: list[str] = []
    for item in _ITEM.findall(text):
        parts = re.split(r"[\[\]]", item)
        brackets = [[_range(span, text) for span in bracket.split(",")] for bracket in parts[1::2]]
        if len(names) + math.prod(sum(len(numbers) for numbers, _width in spans) for spans in brackets) > MAX_NAMES:
            raise GpuopsError(f"{text!r} names more than {MAX_NAMES:,} items")
        choices = [[part] for part in parts]
        choices[1::2] = [[f"{n:0{width}}" for numbers, width in spans for n in numbers] for spans in brackets]
        names += map("".join, itertools.product(*choices))
    return names


def _range(span: str, text: str) -> tuple[range, int]:
    bounds = _RANGE.fullmatch(span.strip())
    if not bounds or not (numbers := range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)):
        raise GpuopsError(f"[{span}] in {text!r} is not a range of numbers")
    return numbers, len(bounds[1])


def compress(names: Iterable[str]) -> str:
    """The shortest usual spelling of `names`, in their order."""
    items = []
    split = (_NUMBERED.fullmatch(name).groups() for name in names)  # type: ignore[union-attr]  # It matches anything.
    for (prefix, numbered), group in itertools.groupby(split, lambda parts: (parts[0], bool(parts[1]))):
        numbers = [number for _prefix, number in group]
        if numbered and len(numbers) > 1:
            items.append(f"{prefix}[{_spans(numbers)}]")
        else:
            items += (prefix + number for number in numbers)
    return ",".join(items)


def _spans(numbers: list[str]) -> str:
    spans: list[list[str]] = []
    for number in numbers:
        if spans and number == f"{int(spans[-1][1]) + 1:0{len(spans[-1][0])}}":
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in spans)
