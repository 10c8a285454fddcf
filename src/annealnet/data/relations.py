"""Deciding how the rows relate: as the user says, or else as the data show."""

import numpy as np
import pandas as pd

from annealnet.data.copies import exact_copies, find_copies, row_numbers
from annealnet.data.dataset import Dataset
from annealnet.data.drift import find_drift
from annealnet.data.likeness import candidates
from annealnet.data.schema import label_key
from annealnet.data.structure import Structure
from annealnet.data.subjects import find_subjects
from annealnet.translation import Message

JUDGED_ROWS = 10_000


def find_structure(
    data: Dataset,
    *,
    groups: np.ndarray | None = None,
    ordered: bool = False,
    times: np.ndarray | None = None,
    shuffle: bool = False,
    others: pd.DataFrame | None = None,
) -> Structure:
    """Look for copies, subjects and drift, as far as the arguments leave them open.

    Args:
        groups: A label for each row.
        ordered: The rows are in time order, as they are with lags. `times` may tell which are of one moment.
        shuffle: The rows are independent, whatever they look like.
        others: Columns of the same rows that are no inputs, such as IDs and dates.
    """
    ordered = ordered or bool(data.lags)
    if groups is not None and data.lags:
        raise ValueError(
            Message("Lags need one series in time order, so they cannot be combined with groups.")
        )
    if (groups is not None) + ordered + shuffle > 1:
        raise ValueError(Message("A split is by group, in time order or shuffled. Choose one."))
    if shuffle:
        return Structure(reason=Message("You asked for that, whether or not rows are related."))
    if ordered:
        return Structure(
            times=_given_times(data) if times is None else times, reason=Message("You gave the order.")
        )
    if groups is not None:
        return Structure(_group_numbers(groups, data), _copies(data), reason=Message("You gave the groups."))
    return _detected(data, others)


def relatives(data: Dataset, test: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Which test rows are copies of training rows, and which are of a subject that training has."""
    both = data.followed_by(test)
    numbers = exact_copies(both.values, both.truth, row_numbers(both.values))
    related, name = np.zeros(len(test), bool), data.structure.column
    if data.structure.groups is not None and name and (labels := test.column(name)) is not None:
        known = set(map(label_key, pd.Series(data.column(name)).dropna().unique()))
        related = np.array([label_key(label) in known for label in labels])
    return np.isin(numbers[len(data) :], numbers[: len(data)]), related


def _detected(data: Dataset, others: pd.DataFrame | None) -> Structure:
    copies, columns = _copies(data), candidates(data, others)
    random, everything = np.random.default_rng(0), np.arange(len(data))
    # Exact copies would make any column look like a label, and any neighbours alike.
    distinct = (
        everything
        if copies is None
        else _firsts(row_numbers(np.column_stack([row_numbers(data.values), data.truth])))
    )
    subjects = find_subjects(data, columns, random.permutation(distinct)[:JUDGED_ROWS])
    drift = find_drift(data, columns, random.permutation(everything if copies is None else _firsts(copies)))
    if drift and not (subjects and subjects.target_likeness >= drift.likeness):
        reason = Message("Rows that are close in {column} have alike targets.", column=drift.column.name)
        return Structure(times=drift.times, column=drift.column.name, reason=reason, was_found=True)
    if subjects:
        name, position = subjects.column.name, subjects.column.position
        if subjects.is_label and position is not None and data.X.shape[1] > 1:
            copies = _copies(data, without=position)
        return Structure(
            subjects.groups, copies, None, name, subjects.is_label, subjects.reason, was_found=True
        )
    if copies is not None:
        return Structure(
            copies=copies,
            reason=Message("Rows that repeat stay together, or they would give each other away."),
            was_found=True,
        )
    return Structure(reason=Message("No copies, subjects or drift in time were found."))


def _copies(data: Dataset, without: int | None = None) -> np.ndarray | None:
    inputs, is_number = data.values, np.array(data.schema.kinds) != "category"
    if without is not None:
        inputs, is_number = np.delete(inputs, without, axis=1), np.delete(is_number, without)
    return find_copies(inputs, data.truth, is_number)


def _firsts(numbers: np.ndarray) -> np.ndarray:
    return np.unique(numbers, return_index=True)[1]


def _given_times(data: Dataset) -> np.ndarray:
    """The rows' positions. A copy takes its original's, except in a series, where history may repeat."""
    copies = None if data.lags else exact_copies(data.values, data.truth, row_numbers(data.values))
    return np.arange(len(data)) if copies is None or copies.max() < len(data) / 10 else copies


def _group_numbers(groups: np.ndarray, data: Dataset) -> np.ndarray:
    numbers = pd.factorize(groups)[0]
    if (numbers < 0).any():
        raise ValueError(
            Message("Row {row} has no group. Give it one, or drop the row.", row=data.rows[numbers.argmin()])
        )
    return numbers
