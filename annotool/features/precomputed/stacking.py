"""Telling the shards of one view from separate views."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import Matrix


class _Stack:
    """Matrices of one name and width that describe different photos."""

    def __init__(self, first: Matrix) -> None:
        self.parts = [first]
        self._photos = set(first.row_names or ())

    def admit(self, matrix: Matrix) -> bool:
        first = self.parts[0]
        if (
            naming.family(matrix.name).casefold() != naming.family(first.name).casefold()
            or matrix.values.shape[1] != first.values.shape[1]
            or (matrix.row_names is None) != (first.row_names is None)
        ):
            return False
        if matrix.row_names is None:
            # Without names, only their lengths can show that two files differ in their photos.
            fits = naming.family(matrix.path.stem) == naming.family(first.path.stem) and any(
                len(matrix.values) != len(part.values) for part in self.parts
            )
        else:
            shared = self._photos.intersection(matrix.row_names)
            fits = not shared or all(_agree(part, matrix, shared) for part in self.parts)
        if fits:
            self.parts.append(matrix)
            self._photos.update(matrix.row_names or ())
        return fits

    @property
    def name(self) -> str:
        names = {part.name for part in self.parts}
        first = self.parts[0]
        return (
            first.name if len(names) == 1 else naming.family(first.name) or first.path.parent.name
        )


def group(matrices: Sequence[Matrix]) -> dict[str, list[Matrix]]:
    """Return the parts of each view, under names that differ."""
    stacks: list[_Stack] = []
    for matrix in matrices:
        if not any(stack.admit(matrix) for stack in stacks):
            stacks.append(_Stack(matrix))
    uses = Counter(stack.name for stack in stacks)
    groups: dict[str, list[Matrix]] = {}
    for stack in stacks:
        name = stack.name if uses[stack.name] == 1 else f"{stack.name} ({stack.parts[0].path.name})"
        groups[unused_name(name, groups.keys())] = stack.parts
    return groups


def stack(matrices: Sequence[Matrix]) -> list[Matrix]:
    """Join the parts of each view, such as a training and a test file, into one matrix."""
    return [
        replace(
            parts[0],
            name=name,
            values=np.concatenate([part.values for part in parts]),
            row_names=tuple(row for part in parts for row in part.row_names or ()) or None,
        )
        for name, parts in group(matrices).items()
    ]


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, numbered if it is taken."""
    numbered = (f"{name} ({number})" for number in count(2))
    return next(choice for choice in chain([name], numbered) if choice not in taken)


def _agree(first: Matrix, second: Matrix, photos: set[str]) -> bool:
    """Return whether two shards that overlap give the same numbers for the photos they share."""
    rows = {name: row for row, name in enumerate(first.row_names or ()) if name in photos}
    return all(
        np.array_equal(first.values[rows[name]], second.values[row], equal_nan=True)
        for row, name in enumerate(second.row_names or ())
        if name in rows
    )
