"""Parquet tables of features."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotool.errors import AnnotoolError
from annotool.features.precomputed import naming
from annotool.features.precomputed.matrix import Features, check_size
from annotool.features.precomputed.named_arrays import NOT_NUMBERS, NamedArrays, sort_out

_INDEX = ("__index_level_0__", "Unnamed: 0", "index")


def read_parquet(path: Path) -> Features:
    """Each column of lists is a view. With none, the columns of numbers are one together."""
    import pyarrow as pa
    import pyarrow.parquet

    with path.open("rb") as content:
        file = pyarrow.parquet.ParquetFile(content)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(
            path, *[(g.column(at).num_values,) for g in groups for at in range(g.num_columns)]
        )
        table = file.read().flatten()
    arrays: NamedArrays = {}
    numbers: NamedArrays = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
        if "string" in str(kind) and not pa.types.is_nested(kind):
            arrays[name] = np.array([text or "" for text in column.to_pylist()], str)
        elif pa.types.is_nested(kind) or hasattr(kind, "storage_type"):
            arrays[name] = _vectors(path, name, column.combine_chunks())
        elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_()):
            arrays[name] = NOT_NUMBERS
        elif naming.names_rows(name) or naming.is_label(name):
            arrays[name] = column.to_numpy()
        elif name not in _INDEX:
            numbers[name] = column.cast(pa.float64(), safe=False).to_numpy()
    if any(array.ndim == 2 for key, array in arrays.items() if not naming.is_label(key)):
        found = sort_out(path, arrays)
        found.notes.extend(
            f"{path}: skipped the column '{name}', which is no vector." for name in numbers
        )
        return found
    return sort_out(
        path, arrays | ({path.stem: np.column_stack([*numbers.values()])} if numbers else {})
    )


def _vectors(path: Path, name: str, column: Any) -> NDArray[Any]:
    """Return a row for each list, of NaN where there is none."""
    import pyarrow as pa
    import pyarrow.compute

    values = lists = getattr(column, "storage", column)
    while pa.types.is_nested(values.type) and hasattr(values.type, "value_type"):
        values = values.flatten()
    if not (pa.types.is_integer(values.type) or pa.types.is_floating(values.type)):
        return NOT_NUMBERS
    lengths = pyarrow.compute.list_value_length(lists).fill_null(0).to_numpy()
    filled = lengths > 0
    if not filled.any() or len(set(lengths[filled])) > 1 or len(values) % filled.sum():
        if naming.is_label(name) or not pa.types.is_floating(values.type):
            return NOT_NUMBERS
        raise AnnotoolError(f"{path}: the lists under '{name}' are not all of one length.")
    numbers = values.to_numpy(zero_copy_only=False).reshape(filled.sum(), -1)
    rows = np.full((len(lengths), numbers.shape[1]), np.nan, np.result_type(numbers, np.float32))
    rows[filled] = numbers
    return rows
