"""Plain lists with an item a translation: one list, or a mapping from system to list."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from scoring.data import Manifest
from scoring.errors import ScoringError

_Item = TypeVar("_Item")


def is_list(value: Any) -> bool:
    return isinstance(value, Sequence | np.ndarray) and not isinstance(value, str | bytes)


def derive_manifest(gold: Any) -> Manifest:
    """Return the test set of a gold, whose segments are numbered from 0."""
    if not isinstance(gold, Mapping):
        return Manifest(tuple(range(len(_as_list(gold)))), positional=True)
    count = max((len(_as_list(row)) for row in gold.values()), default=0)
    return Manifest(tuple(range(count)), tuple(sorted(map(str, gold))), positional=True)


def convert_cells(
    given: Any, manifest: Manifest, convert: Callable[[Any], _Item], optional: Sequence[str] = ()
) -> Iterator[tuple[int, _Item]]:
    """Yield each cell whose item is not None, and that item converted.

    Raises:
        ScoringError: A system that is not `optional` is missing, a list has another length, or
            `convert` raised ValueError.
    """
    if isinstance(given, Mapping) != bool(manifest.systems):
        raise ScoringError("name the systems in both gold and predictions, or in neither")
    rows = {str(name): row for name, row in given.items()} if manifest.systems else {"": given}
    if missing := [name for name in manifest.systems if name not in (*rows, *optional)]:
        raise ScoringError(f"no predictions for the systems {', '.join(missing)}")
    count = len(manifest.segments)
    for place, system in enumerate(manifest.systems or [""]):
        if system not in rows:
            continue
        items, of_system = _as_list(rows[system]), f" of the system {system!r}" if system else ""
        if len(items) != count:
            raise ScoringError(f"{len(items):,} segments{of_system}, where {count:,} are expected")
        for segment, item in enumerate(items):
            try:
                if item is not None:
                    yield place * count + segment, convert(item)
            except ValueError as error:
                raise ScoringError(f"segment {segment}{of_system}: {error}") from None


def _as_list(items: Any) -> list[Any]:
    try:
        return list(items)
    except TypeError:
        raise ScoringError(f"expected a list with an item a segment, not {items!r}") from None
