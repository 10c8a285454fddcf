"""What the columns of an array or a DataFrame mean, and reading them as numbers."""

import numbers
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types

from annealnet.translation import Message

MAX_COLUMNS = 20_000
LARGEST_VALUE = 1e100  # its square must be finite

ColumnKind = Literal["number", "category", "date"]
ArrayOrFrame: TypeAlias = np.ndarray | pd.DataFrame
Codes = dict[str | None, int]  # a number for each category; None stands for a missing value


@dataclass(frozen=True)
class Schema:
    """The inputs' names and kinds. Unless they go `by_name`, columns go by position and are called x0, x1…"""

    names: tuple[str, ...]
    kinds: tuple[ColumnKind, ...]
    by_name: bool

    @classmethod
    def infer(cls, frame: pd.DataFrame) -> "Schema":
        """`category` columns are categories, and so is text unless all of it is numbers."""
        if frame.shape[1] > MAX_COLUMNS:
            raise ValueError(
                Message(
                    "The table has {count:,} columns; the limit is {limit:,}.",
                    count=frame.shape[1],
                    limit=MAX_COLUMNS,
                )
            )
        by_name = not _has_default_names(frame)
        names = tuple(str(name) if by_name else f"x{name}" for name in frame.columns.tolist())
        if len(set(names)) < len(names):
            twice = Counter(names).most_common(1)[0][0]
            raise ValueError(Message("Column {name!r} appears twice. Give each its own name.", name=twice))
        kinds = tuple(
            "number" if _is_number_like(dtype) else _kind_of(frame.iloc[:, at], names[at])
            for at, dtype in enumerate(frame.dtypes)
        )
        return cls(names, kinds, by_name)

    def positions(self, kind: ColumnKind) -> list[int]:
        return [at for at, own in enumerate(self.kinds) if own == kind]

    def select(self, X: Any, owner: str = "the model") -> ArrayOrFrame:
        """These columns of X, in order: by name if both sides have names, else by position."""
        table = as_table(X)
        if isinstance(table, pd.DataFrame):
            given = [str(name) for name in table.columns.tolist()]
            wanted = list(self.names) if self.by_name else [str(at) for at in range(len(self.names))]
            is_reordered = sorted(given) == sorted(wanted)
            if given != wanted and (is_reordered or (self.by_name and not _has_default_names(table))):
                counts = Counter(given)
                if missing := [name for name in wanted if counts[name] != 1]:
                    problem = "appears twice" if counts[missing[0]] else "is missing"
                    raise ValueError(f"Column {missing[0]!r} {problem}; {owner} needs {', '.join(wanted)}.")
                places = {name: at for at, name in enumerate(given)}
                table = table.iloc[:, [places[name] for name in wanted]]
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} features, but {owner} is expecting {len(self.names)} "
                "features as input."
            )
        return table

    def frame(self, X: Any, owner: str = "the model") -> pd.DataFrame:
        """As `select`, under this schema's names."""
        return pd.DataFrame(self.select(X, owner), copy=False).set_axis(self.names, axis=1)

    def categories(self, X: Any) -> dict[int, Codes]:
        """Number the categories that X holds by falling frequency, under each column's position."""
        positions = self.positions("category")
        frame = self.frame(X) if positions else pd.DataFrame()
        return {at: _ranked(frame.iloc[:, at]) for at in positions}

    def read(self, X: Any, categories: dict[int, Codes], owner: str = "the model") -> np.ndarray:
        """Return X as numbers, uncopied if it is that already. Dates are days, and unseen categories −1."""
        table = self.select(X, owner)
        if not categories and isinstance(table, np.ndarray):
            return table
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
        if not categories and "date" not in self.kinds and (values := frame.to_numpy()).dtype.kind in "fiub":
            return values
        values = np.empty(frame.shape, order="F")
        for at, (_, column) in enumerate(frame.items()):
            if at in categories:
                codes, keys = _factorize(column)
                values[:, at] = np.array([categories[at].get(key, -1) for key in keys])[codes]
            else:
                values[:, at] = _numbers(column, self.names[at], self.kinds[at])
        return values


def as_table(X: Any) -> ArrayOrFrame:
    """Return a two-dimensional array of numbers, or else a DataFrame."""
    if isinstance(X, (pd.DataFrame, np.ndarray)) and X.ndim == 2 and X.size:
        if isinstance(X, pd.DataFrame) or (type(X) is np.ndarray and X.dtype.kind in "fiub"):
            return X
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(float), np.nan)
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # Polars and the like
        return as_table(pd.DataFrame({name: np.asarray(X[name]) for name in X.columns}))
    from sklearn.utils import check_array  # slow to import, and `predict` on a file never gets here

    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    return array if array.dtype.kind in "fiub" else pd.DataFrame(array.astype(object))


def check_finite(values: np.ndarray, names: Sequence[str], first_row: int = 0) -> None:
    """Refuse infinite values, saying where the first one is."""
    if values.dtype.kind == "f" and (wrong := np.abs(values) > np.float64(LARGEST_VALUE)).any():
        row, position = np.argwhere(wrong)[0]
        raise ValueError(
            Message(
                "Column {name!r} has an infinite or huge value, {value}, in row {row}. "
                "Correct it, or leave it empty (NaN) to mark it as missing.",
                name=names[position],
                value=values[row, position],
                row=first_row + row + 1,
            )
        )


def _ranked(column: pd.Series) -> Codes:
    codes, keys = _factorize(column)
    counts: Counter[str | None] = Counter()
    for key, count in zip(keys, np.bincount(codes).tolist(), strict=True):
        counts[key] += count
    return {key: code for code, key in enumerate(sorted(counts, key=lambda key: (-counts[key], str(key))))}


def _is_number_like(dtype: Any) -> bool:
    return dtype.kind in "fiubmc" and not isinstance(dtype, pd.CategoricalDtype)


def _has_default_names(frame: pd.DataFrame) -> bool:
    return frame.columns.dtype.kind in "iuO" and frame.columns.tolist() == list(range(frame.shape[1]))


def _holds_dates(column: pd.Series) -> bool:
    return types.infer_dtype(column) in ("date", "datetime", "datetime64", "period")


def _kind_of(column: pd.Series, name: str) -> ColumnKind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if _holds_dates(column):
        return "date"
    distinct = np.array([key for key in _factorize(column)[1] if key is not None], object)
    words = distinct[pd.isna(pd.to_numeric(distinct, errors="coerce"))]
    if len(distinct) > 20 and 0 < len(words) < len(distinct) / 10:
        raise ValueError(
            f"Column {name!r} holds numbers, but also {words[0]!r}. Correct that, "
            "or give the column the 'category' dtype if its values are categories."
        )
    return "category" if len(words) else "number"


def _factorize(column: pd.Series) -> tuple[np.ndarray, list[str | None]]:
    """Return each row's position in a list of keys. 1, 1.0 and "1" have the same key."""
    try:
        codes, values = pd.factorize(column, use_na_sentinel=False)
    except TypeError as error:
        raise TypeError(
            f"Each argument must be a string or a number; column {column.name!r} has {error}."
        ) from None
    return codes, [label_key(value) for value in values.tolist()]


def label_key(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if types.is_scalar(value) and pd.isna(value):
        return None
    is_whole = isinstance(value, numbers.Real) and not isinstance(value, bool) and value % 1 == 0
    return str(int(value) if is_whole else value)


def _numbers(column: pd.Series, name: str, kind: ColumnKind) -> np.ndarray:
    if kind == "date" and types.infer_dtype(column) == "string":
        try:
            column = pd.to_datetime(column, format="ISO8601", utc=True)
        except ValueError:
            raise ValueError(f"Column {name!r} should hold dates, or text like 2024-01-31.") from None
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}.")
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m" or _holds_dates(column):
        span = (
            column
            if column.dtype.kind == "m"
            else pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        )
        column = span / pd.Timedelta(days=1)
    elif not _is_number_like(column.dtype):
        text, column = column, pd.to_numeric(column.astype(object), errors="coerce")
        if (wrong := (column.isna() & text.notna()).to_numpy()).any():
            row = int(wrong.argmax())
            raise ValueError(
                f"Column {name!r} should hold numbers, but row {row + 1} has {text.iloc[row]!r}."
            )
    return column.to_numpy(float, na_value=np.nan)
