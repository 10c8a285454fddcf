"""MATLAB's .mat files: variables side by side, with the samples in either their rows or their columns."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from importlib.util import find_spec
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse

from annealnet.options import FileOptions
from annealnet.tables.cells import Cells, Column, text_column
from annealnet.tables.grid import Grid
from annealnet.tables.header import Expected
from annealnet.tables.layout import find_table
from annealnet.tables.limits import check_shape
from annealnet.tables.names import TARGET_NAME, distinct_names, split_list
from annealnet.tables.notation import cell_text
from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message
from annealnet.wording import listed

# A matrix, dense or sparse, or a DataFrame for anything with named columns. Each has a `shape` of two sides.
Variables = dict[str, Any]


def read_matlab(source: str, options: FileOptions, expected: Expected) -> Cells:
    wanted = None if options.sheet is None else split_list(str(options.sheet))
    variables = load_variables(source, wanted)
    variables = _in_given_order(variables, wanted, source) if wanted else _choose(variables, source, expected)
    samples, in_columns = _find_samples(variables, expected, source)
    check_shape(samples, sum(np.prod(value.shape) // samples for value in variables.values()), source)
    parts = {name: _columns(name, value, samples, in_columns) for name, value in variables.items()}
    names = distinct_names(name for part in parts.values() for name in part)
    columns = dict(zip(names, (column for part in parts.values() for column in part.values()), strict=True))
    first = next(iter(variables.values()))
    cells = Cells(source, columns, np.arange(1, samples + 1), has_header=isinstance(first, pd.DataFrame))
    if len(parts) > 1:
        cells.default_targets = names[-len([*parts.values()][-1]) :]
    elif isinstance(first, np.ndarray) and first.dtype.kind == "O" and min(first.shape) > 1:
        cells = find_table(
            Grid(source, list(columns.values())), options, expected
        )  # as xlsread gives a sheet
    for name, column in cells.columns.items():
        if pa.types.is_dictionary(column.type):
            cells.columns[name] = column.cast(pa.string())
            cells.declare(name)
    cells.samples_in_columns = in_columns
    cells.notes.insert(
        0,
        Message(
            "Read {count:,} samples from {variables}.", count=len(cells.rows), variables=_described(variables)
        ),
    )
    return cells


def load_variables(source: str, wanted: list[str] | None = None) -> Variables:
    """Whatever could be columns of a table. The fields of a single struct are variables like s.X."""
    with _explained(source):
        listing, load = _open(source)
    asked = {name.partition(".")[0] for name in wanted or ()}
    are_all_there = asked and asked <= listing.keys()
    names = [name for name in listing if name in asked] if are_all_there else list(listing)
    for name in names:
        *others, longest = sorted(listing[name][0])
        check_shape(longest, math.prod(others), f"{source}: {name}")
    with _explained(source):
        loaded = load(source, variable_names=names)
    # An object that could not be decoded comes back as a few integers.
    objects = {
        name
        for name in names
        if listing[name][1] in ("table", "timetable", "string", "categorical", "datetime")
    }
    usable = [
        name for name in names if name not in objects or getattr(loaded.get(name), "dtype", None) != np.uint32
    ]
    return dict(pair for name in usable for pair in _tabular(name, loaded.get(name)))


def _open(source: str) -> tuple[dict[str, tuple[tuple[int, ...], str]], Any]:
    """Each variable's shape and class, and the function that loads them."""
    if find_spec("matio") is None:  # it has no build for Intel Macs
        from scipy.io import loadmat, whosmat

        return {name: (shape, kind) for name, shape, kind in whosmat(source)}, loadmat
    # Importing it sets this option for the whole process.
    with pd.option_context("future.infer_string", pd.get_option("future.infer_string")):
        import matio
    return matio.whosmat(source), matio.load_from_mat


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about objects that are not data
            yield
    except MemoryError:
        raise
    except Exception as error:  # the readers have no base class for their errors
        raise ValueError(
            Message(
                "{source} is damaged, or holds something that cannot be read ({error}). "
                "Save just the data, as in save('data.mat', 'X', 'Y', '-v7'), or use writetable.",
                source=source,
                error=str(error),
            )
        ) from None


def _tabular(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, pd.DataFrame):
        yield (
            name,
            value if isinstance(value.index, pd.RangeIndex) else value.reset_index(allow_duplicates=True),
        )
    elif isinstance(value, pd.Categorical):
        yield name, pd.DataFrame({name: value.ravel()})
    elif isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _tabular(f"{name}.{field}", value.flat[0][field])
    elif isinstance(value, np.ndarray) and value.dtype.names:
        fields = [field for field in value.dtype.names if _are_single(value[field])]
        if fields and value.size:
            yield name, pd.DataFrame({field: value[field].ravel() for field in fields})
    elif isinstance(value, np.ndarray) and value.dtype.kind == "U" and value.ndim == 1:  # a char matrix
        yield from _tabular(name, value[:, None])
    elif _is_matrix(value):
        yield name, value


def _is_matrix(value: Any) -> bool:
    """Whether it holds real numbers, text or dates, in rows and columns."""
    if not (isinstance(value, np.ndarray) or issparse(value)) or value.ndim != 2 or not min(value.shape):
        return False
    return value.dtype.kind in "biufUTMm" or (value.dtype.kind == "O" and _are_single(value))


def _are_single(cells: np.ndarray) -> bool:
    return all(
        isinstance(cell, np.ndarray) and cell.size <= 1 and not cell.dtype.names for cell in cells.flat
    )


def _in_given_order(variables: Variables, wanted: list[str], source: str) -> Variables:
    chosen: Variables = {}
    for name in wanted:
        fields = {key: value for key, value in variables.items() if key.startswith(f"{name}.")}
        if name not in variables and not fields:
            every = load_variables(source)
            raise OptionNeeded(
                Message(
                    "{source} has no matrix or table {name!r} that can be read. It holds {variables}.",
                    source=source,
                    name=name,
                    variables=_described(every) or Message("none"),
                ),
                "sheet",
                every,
            )
        chosen |= _without_settings(fields) if fields else {name: variables[name]}
    return chosen


def _without_settings(variables: Variables) -> Variables:
    """Leave out scalars, titles and the like: what is small and shares no side with the largest variable."""
    sides = max((value.shape for value in variables.values()), key=np.prod)
    return {
        name: value
        for name, value in variables.items()
        if np.prod(value.shape) >= max(sides)
        or (set(value.shape) & (set(sides) - {1}) and not _are_names(value))
    }


def _are_names(value: Any) -> bool:
    is_text = isinstance(value, np.ndarray) and value.dtype.kind in "OUT"
    return is_text and len(set(map(str, value.flat))) == value.size


def _choose(variables: Variables, source: str, expected: Expected) -> Variables:
    """One table, or inputs and then their targets. Any more could be a test set, so the user must say."""
    if not variables:
        raise ValueError(
            Message(
                "{source} holds no matrix or table that can be read. Save one, or use writetable.",
                source=source,
            )
        )
    variables = _without_settings(variables)
    are_vectors = all(min(value.shape) == 1 for value in variables.values())  # x, y, z keep their order
    marks = {name: not are_vectors and _marks_targets(name, value) for name, value in variables.items()}
    order = sorted(variables, key=lambda name: (marks[name], -np.prod(variables[name].shape)))
    shapes = [variables[name].shape for name in order]
    is_pair = len(order) == 2 and (shapes[0] != shapes[1] or sum(marks.values()) == 1)
    hides_a_test_set = 0 < sum("test" in name.lower() for name in order) < len(order)
    if len(order) == 1 or (
        _fit_together(shapes, marks[order[-1]]) and (is_pair or are_vectors) and not hides_a_test_set
    ):
        return {name: variables[name] for name in order}
    pairs = _likely_pairs(variables, marks)
    others = [pair for pair in pairs[1:] if not set(pair.split(",")) & set(pairs[0].split(","))]
    example = (pairs[0] if pairs else "X,Y") + (f" --test-sheet {others[0]}" if others else "")
    advice = Message("Name the inputs and then the targets, as in --sheet {example}.", example=example)
    if expected.widths:
        pairs, advice = [], Message("Name those to read with --sheet.")
    raise OptionNeeded(
        Message(
            "{source} holds {variables}. {advice}",
            source=source,
            variables=_described(variables),
            advice=advice,
        ),
        "sheet",
        [*pairs, *variables],
    )


def _marks_targets(name: str, value: Any) -> bool:
    """Whether a variable is named like targets, or marks one class for each sample."""
    is_matrix = isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and min(value.shape) > 1
    is_one_hot = (
        is_matrix and (value.sum(axis=np.argmin(value.shape)) == 1).all() and np.isin(value, (0, 1)).all()
    )
    return bool(is_one_hot or TARGET_NAME.fullmatch(name.rpartition(".")[2]))


def _likely_pairs(variables: Variables, marks: dict[str, bool]) -> list[str]:
    """Inputs and targets that fit together: the most samples first, and then the most alike names."""
    merits = {}
    for inputs, targets in permutations(list(variables)[:30], 2):
        shapes = [variables[inputs].shape, variables[targets].shape]
        are_in_order = (marks[inputs], -np.prod(shapes[0])) < (marks[targets], -np.prod(shapes[1]))
        if are_in_order and (samples := _fit_together(shapes, marks[targets])):
            likeness = SequenceMatcher(None, inputs, targets).ratio()
            merits[f"{inputs},{targets}"] = (
                marks[targets],
                samples,
                "test" not in inputs.lower(),
                round(likeness, 1),
            )
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _fit_together(shapes: list[tuple[int, int]], are_targets: bool) -> int:
    """The count of samples that inputs share with the last variable, or 0.

    The inputs' shorter side is more often their width, shared with a few new samples. So it counts only
    beside a vector, or beside what is known to be targets.
    """
    shared = set.intersection(*map(set, shapes)) - {1}
    return max(shared if are_targets or min(shapes[-1]) == 1 else shared & {max(shapes[0])}, default=0)


def _find_samples(variables: Variables, expected: Expected, source: str) -> tuple[int, bool]:
    """The number of samples, and whether a matrix has a column for each.

    They lie along a side that all the variables share: that which leaves the width that a model expects,
    then that of its training file, then the longer.
    """
    shapes = [value.shape for value in variables.values()]
    sides = set.intersection(
        *({len(v)} if isinstance(v, pd.DataFrame) else set(v.shape) for v in variables.values())
    )
    if len(shapes) > 1 and not expected.widths:
        sides -= {1}
    if not sides:
        raise OptionNeeded(
            Message(
                "{source} holds variables with different numbers of samples: {variables}. "
                "Name inputs and targets that belong together with --sheet.",
                source=source,
                variables=_described(variables),
            ),
            "sheet",
        )

    def lies_in_columns(samples: int) -> bool:
        # A square matrix lies as its companions do.
        telling = next((shape for shape in shapes if shape[0] != shape[1]), None)
        return telling[0] != samples if telling else bool(expected.samples_in_columns)

    def merit(samples: int) -> tuple[bool, bool, int]:
        fits = sum(rows * columns for rows, columns in shapes) // samples in expected.widths
        return fits, fits and lies_in_columns(samples) == bool(expected.samples_in_columns), samples

    samples = max(sides, key=merit)
    return samples, lies_in_columns(samples)


def _described(variables: Variables) -> str:
    return listed([f"{name} ({value.shape[0]} x {value.shape[1]})" for name, value in variables.items()])


def _columns(name: str, value: Any, samples: int, in_columns: bool) -> dict[str, Column]:
    if isinstance(value, pd.DataFrame):
        return {str(key): _column(column.array) for key, column in value.items()}
    matrix = value if isinstance(value, np.ndarray) else value.toarray()
    lines = matrix if matrix.shape[1] == samples and (in_columns or len(matrix) != samples) else matrix.T
    stem = name.rpartition(".")[2]
    return {f"{stem} {at}" if len(lines) > 1 else stem: _column(line) for at, line in enumerate(lines, 1)}


def _column(values: Any) -> Column:
    if values.dtype.kind in "biuf":
        return pa.chunked_array([np.asarray(values, float)])
    cells = (
        next(iter(cell.flat), None) if isinstance(cell, np.ndarray) else cell for cell in pd.Series(values)
    )
    texts = text_column(["" if pd.isna(cell) else cell_text(cell) for cell in cells])
    return texts.dictionary_encode() if isinstance(values, pd.Categorical) else texts
