"""Tables that come with names and types: DataFrames, Parquet files and scikit-learn's bundled examples."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from annealnet.tables.cells import Cells, Column
from annealnet.tables.limits import check_shape
from annealnet.tables.names import distinct_names
from annealnet.translation import Message
from annealnet.wording import listed

# Each example's loader in sklearn.datasets, its arguments, and the name of its target.
_EXAMPLES = {
    "breast_cancer": ({}, "diagnosis"),
    "diabetes": ({"scaled": False}, "progression"),
    "digits": ({}, "digit"),
    "iris": ({}, "species"),
    "linnerud": ({}, None),
    "wine": ({}, "cultivar"),
}


def read_example(source: str) -> Cells:
    name = source.removeprefix("example:").lower().replace("-", "_")
    if name not in _EXAMPLES:
        raise ValueError(f"There is no {source}. Try {listed([f'example:{name}' for name in _EXAMPLES])}.")
    from sklearn import datasets

    arguments, target = _EXAMPLES[name]
    bunch = getattr(datasets, f"load_{name}")(**arguments)
    inputs = dict(zip(bunch.feature_names, bunch.data.T, strict=True))
    if target is None:
        targets = dict(zip(bunch.target_names, bunch.target.T, strict=True))
    else:
        targets = {target: bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target}
    cells = _from_arrow(pa.table(inputs | targets), source)
    cells.default_targets = list(targets)
    return cells


def read_frame(frame: pd.DataFrame) -> Cells:
    """An index that has a name or holds dates is a column too."""
    source = "The DataFrame"
    if frame.empty:
        raise ValueError(f"{source} has no rows of data.")
    check_shape(len(frame), len(frame.columns), source)
    has_header = not is_unnamed(frame)
    if any(frame.index.names) or isinstance(frame.index, (pd.DatetimeIndex, pd.PeriodIndex)):
        frame = frame.reset_index(allow_duplicates=True)
    names = [str(name) if has_header else "" for name in frame.columns]
    cells = _from_arrow(pa.table([_as_arrow(column) for _, column in frame.items()], names), source)
    cells.has_header = has_header
    return cells


def is_unnamed(frame: pd.DataFrame) -> bool:
    return frame.columns.tolist() == list(range(frame.shape[1]))


def _as_arrow(column: pd.Series) -> pa.Array:
    """Numbers stay numbers. All else is read as the text that a saved file would hold."""
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True)
    texts = pa.array(column.astype("string"), pa.string(), from_pandas=True)
    return texts.dictionary_encode() if isinstance(column.dtype, pd.CategoricalDtype) else texts


def read_parquet(content: bytes, source: str) -> Cells:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        check_shape(file.metadata.num_rows, file.metadata.num_columns, source)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(
            Message("{source} is damaged or not a Parquet file ({error}).", source=source, error=str(error))
        ) from None
    if not table.num_rows:
        raise ValueError(Message("{source} has column names but no rows of data.", source=source))
    # pandas stores its index last, where it would be taken for the target.
    index = [
        name
        for name in (table.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(name, str)
    ]
    if index:
        named = [name for name in index if not name.startswith("__index_level_")]
        table = table.select(named + [name for name in table.column_names if name not in index])
    return _from_arrow(table, source)


def _from_arrow(table: pa.Table, source: str) -> Cells:
    columns = dict(zip(distinct_names(table.column_names), table.columns, strict=True))
    cells = Cells(
        source,
        {name: _numbers_or_text(column, source, name) for name, column in columns.items()},
        np.arange(1, table.num_rows + 1),
    )
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type):
            cells.declare(name)
    return cells


def _numbers_or_text(column: Column, source: str, name: str) -> Column:
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.float64())
    try:
        if (
            pa.types.is_integer(kind)
            and max(map(abs, filter(None, pc.min_max(column).as_py().values())), default=0) < 2**53
        ):
            return column.cast(pa.float64())
        return column.cast(pa.string())
    except pa.ArrowException:
        raise ValueError(
            Message(
                "{source}, column {name!r} holds {kind}, not numbers or text. Save the table without it.",
                source=source,
                name=name,
                kind=str(kind),
            )
        ) from None
