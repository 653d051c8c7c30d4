"""Which models a site's type names stand for: `rtx5090` is "NVIDIA GeForce RTX 5090", and `l4` is not "NVIDIA L40S"."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from .._errors import GpuopsError

MAX_TYPE = 64  # Characters of a type that are looked at.

# Words that a site may add to a type although the driver's name for the card lacks them.
_NEUTRAL = re.compile(r"nvidia|geforce|tesla|quadro|gpu|[rg]tx|sxm[0-9]?|pcie|hbm[0-9]e?|nvlink")
_MEMORY = re.compile(r"([0-9]{1,3})gb?")
_VARIANT = re.compile(r"ti|super|ada|nvl|[0-9]{2,}|[0-9]+gb?")
_PRODUCT = re.compile(
    r"a(2|10g?|16|30|40|100|800)|g?b[123]00|g?h(20|100|200|800)|k[248]0|l(4|20|40s?)|m[146]0|p(4|40|100)|t4|v100s?"
    r"|([rg]tx[ap]?|[ap])[0-9]{4}(ti|super|ada)?"
)


def parse_type_map(value: object) -> dict[str, list[str]]:
    """Check the user's map from a type to one model name or several."""
    if not isinstance(value, Mapping):
        raise GpuopsError(f"expected a map from type to model, such as {{big: A100 80GB}}, not {value!r}")
    type_map = {}
    for type_, given in value.items():
        names = given if isinstance(given, list) else [given]
        if not names or not all(isinstance(name, (str, int)) and _words(str(name)) for name in names):
            raise GpuopsError(f"the type {type_} needs a model name or a list of them, not {given!r}")
        type_map[str(type_).lower()] = [str(name) for name in names]
    return type_map


def models_by_type(
    types: Collection[str], models: Collection[str], type_map: Mapping[str, list[str]]
) -> dict[str, set[str] | None]:
    """The models on a node that each lower-case type stands for, or None where its name says nothing.

    A model that fits several types goes to the closest: beside `rtx3080ti`, `rtx3080` means only the plain card.
    """
    scores = {
        type_: {model: max(_fit(name, model) for name in type_map.get(type_, [type_])) for model in models}
        for type_ in types
    }
    meaning: dict[str, set[str] | None] = {}
    for type_, score in scores.items():
        fitting = {model for model in models if score[model]}
        closest = {model for model in fitting if score[model] == max(other[model] for other in scores.values())}
        speaks = fitting or type_ in type_map or _names_a_product(type_)
        meaning[type_] = (closest or fitting) if speaks else None
    # `a100_big` and `a100_small` both fit two kinds of A100, and so say nothing of which is which.
    shared = [meant for meant in meaning.values() if meant and len(meant) > 1]
    return {type_: None if meant and shared.count(meant) > 1 else meant for type_, meant in meaning.items()}


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


def _names_a_product(type_: str) -> bool:
    words = _words(type_)
    return any(map(_PRODUCT.fullmatch, [*words, *map("".join, zip(words, words[1:]))]))


def _fit(name: str, model: str) -> int:
    """0 if `name` cannot be spelt from the model's words, else more the more of them it uses."""
    words = _words(model)
    sizes = [size[1] for size in map(_MEMORY.fullmatch, words) if size]
    own = frozenset([*words, *sizes, *(f"{size}g" for size in sizes)])
    spellings = [_words(name[:MAX_TYPE])]
    if _names_a_product(name):  # Then a label of the site's own, as in `a100_teaching`, is no reason to doubt it.
        spellings.append([w for w in spellings[0] if w in own or _PRODUCT.fullmatch(w) or _VARIANT.fullmatch(w)])
    return max(_spell("".join(spelling), own, any_memory=not sizes) if spelling else 0 for spelling in spellings)


def _spell(text: str, words: frozenset[str], *, any_memory: bool) -> int:
    if not text:
        return 1
    best = 0
    for end in range(1, len(text) + 1):
        head = text[:end]
        if head in words or _NEUTRAL.fullmatch(head) or (any_memory and _MEMORY.fullmatch(head)):
            rest = _spell(text[end:], words - {head}, any_memory=any_memory)
            best = max(best, rest and rest + (head in words))
    return best
