"""Which columns can teach a network something, and why the others are left out."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from annealnet.data.subjects import SUBJECT_NAME
from annealnet.data.task import is_whole
from annealnet.tables.cells import Cells, Column, sample
from annealnet.tables.columns import ColumnReader, Reading, Values
from annealnet.tables.dates import PARTS, useful_parts
from annealnet.tables.labels import LONG_COLUMN, distinct_share
from annealnet.tables.notation import is_measurement
from annealnet.tables.stops import OptionNeeded, as_argument
from annealnet.translation import Message

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: 0"
    r"|(row|serial|sample|record|case|sample code|run)[\W_]?(no\.?|nr|num|number|index)"
    r"|.*(序列?|[编編学學工]|[试实試實][验驗]|[样樣][品本]|[试試][样樣件]|住院|病[历歷案]|[订訂][单單])[号號])|.*[a-z]I[dD]"
)
REMARKS_NAME = re.compile(r"(?i:remarks?|notes?|comments?)|[备備附][注註]|[说說]明|注释")

# These also name measurements, such as nitric oxide, so they mark an ID only if no value repeats.
_COUNTER_NAME = re.compile(
    r"[Nn]o\.?|NO\.|(?i:index|idx|row|nr\.?|number|#|sample|specimen)|[样樣][品本]|[试試][样樣件]"
)
# Under these names, numbers that count the rows do only that.
_ORDER_NAME = re.compile(
    r"(?i:column \d+|(std|standard|run)?[\W_]*(order)?"
    r"|(trial|test|exp(eriment)?|obs(ervation)?|case|item|entry|rank)"
    r"[\W_]*(no\.?|number)?)|[试实試實][验驗]|[组組][别別号號]?|排名"
)
# Under these, they are a quantity that was stepped through: a unit in brackets, or a measure of time.
_QUANTITY_NAME = re.compile(
    r"(?i:.+[(\[（][^)\]）]{1,8}[)\]）]"
    r"|(.*[\W_])?(day|week|month|hour|minute|second|time|age|temp(erature)?)s?([\W_].*)?)"
    r"|.*(天数?|时间|時間|龄期?|温度|溫度)"
)


def choose_inputs(
    reader: ColumnReader, columns: dict[Reading, Values], target: Values, keep: list[str], series: bool
) -> tuple[dict[Reading, Values], dict[str, str]]:
    """The useful columns with their values, and the reason against each of the others."""
    inputs, left_out = {}, {}
    for reading, values in columns.items():
        name = reading.name
        if reading.kind == "date":
            parts = useful_parts(values) or (list(PARTS) if name in keep else [])
            # In a series the lags carry the level, and every date or year ahead would be out of range.
            rising = ("days", "year") if series else ()
            reading = replace(reading, parts=tuple(part for part in parts if part not in rising))
            if any(f"{name} [{part}]" in reader.cells.columns for part in reading.parts):
                reading = replace(reading, alias=f"{name} (date)")
        why = None if name in keep else _why_useless(reading, values)
        if series and reading.kind == "date" and not reading.parts:
            why = Message("set aside")
        elif why == "a row number" and len(columns) == 1 and not series:
            why = None  # it is the x of a curve
        elif why == "a row number" and not series and _is_swept(reader, reading, columns, target):
            why = None
        if not why and name not in keep and _is_numeric_id(reading, values, reader.cells.has_header):
            if len(pd.unique(values)) > len(values) / 2:
                why = Message("an ID")
            else:  # the IDs of a few shops or machines are categories, not amounts
                reading, values = reader.read(Reading(name, "category"))
        if why:
            left_out[name] = why
            continue
        inputs[reading] = values
    return inputs, left_out


def _is_numeric_id(reading: Reading, values: Values, has_header: bool) -> bool:
    if reading.kind != "number":
        return False
    is_unnamed = has_header and reading.name == "column 1"  # as pandas and R write their index
    may_count = is_unnamed or _COUNTER_NAME.fullmatch(reading.name) or SUBJECT_NAME.fullmatch(reading.name)
    is_counter = may_count and pd.Index(values).is_unique
    return bool(is_counter or _ID_NAME.fullmatch(reading.name)) and is_whole(values)


def _is_swept(reader: ColumnReader, reading: Reading, columns: dict[Reading, Values], target: Values) -> bool:
    """Whether numbers that count the rows are also a setting, such as the days 1 to 30 of a growth curve."""
    name = reading.name
    if any(form.fullmatch(name) for form in (_ID_NAME, _COUNTER_NAME, SUBJECT_NAME, _ORDER_NAME)):
        return False
    if _QUANTITY_NAME.fullmatch(name):
        return True
    others = [values for own, values in columns.items() if own.kind == "number" and own != reading]
    if is_swept := isinstance(target, np.ndarray) and _follows(target, columns[reading], others):
        reader.cells.notes.append(
            Message(
                "{name} counts the rows, but the target follows it, so it is an input. If it only "
                "numbers them, leave it out with --drop.",
                name=name,
            )
        )
    return is_swept


def _follows(target: np.ndarray, counter: np.ndarray, others: list[np.ndarray]) -> bool:
    """Whether what the other inputs leave of the target moves smoothly along the counter.

    A target that never turns back, or holds few values, is that of a sorted table.
    """
    order = np.argsort(counter)[:: max(1, len(counter) // 2000)]
    order = order[~np.isnan(target[order])]
    y = target[order]
    if len(np.unique(y)) <= max(10, len(y) / 10) or min((np.diff(y) > 0).sum(), (np.diff(y) < 0).sum()) == 0:
        return False
    inputs = np.nan_to_num(np.column_stack([np.ones(len(y)), *(own[order] for own in others[: len(y) // 5])]))
    rest = y - inputs @ np.linalg.lstsq(inputs, y)[0]
    return bool(rest[1:] @ rest[:-1] > max(0.3, 3 / np.sqrt(len(y))) * (rest @ rest) > 1e-12 * (y @ y))


def check_gap_codes(cells: Cells, columns: dict[Reading, Values], keep: list[str]) -> None:
    """Stop at a number such as −200 or 9999 that recurs far from all the others. Loggers mark gaps so."""
    for reading, values in columns.items():
        if reading.kind != "number" or reading.name in keep:
            continue
        for code in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
            is_nines = abs(code) >= 99 and set(f"{abs(code):g}") <= {"9", "."}
            if not (is_nines or (code < 0 and code.is_integer())):
                continue
            rest = values[(values != code) & ~np.isnan(values)]
            count = int(np.count_nonzero(values == code))
            if len(np.unique(rest[:1000])) < 5 or rest.min() < code < rest.max():
                continue
            if np.abs(rest - code).min() <= 3 * np.ptp(rest) and not (code <= -99 and rest.min() >= 0):
                continue
            if count >= 3:
                raise OptionNeeded(
                    Message(
                        "{source}: {name} holds {code:g} in {count:,} rows, far from "
                        "its other values, {low:g} to {high:g}. Pass --missing {code:g} "
                        "if that means no value, or --keep {argument} if it is real.",
                        source=cells.source,
                        name=reading.name,
                        code=code,
                        count=count,
                        low=rest.min(),
                        high=rest.max(),
                        argument=as_argument(reading.name),
                    ),
                    "missing",
                    [f"{code:g}"],
                    keep=reading.name,
                )
            if is_nines:
                cells.notes.append(
                    Message(
                        "{name} holds {code:g} in {count} row. If that means no value, "
                        "pass --missing {code:g}.",
                        "{name} holds {code:g} in {count} rows. If that means no value, "
                        "pass --missing {code:g}.",
                        name=reading.name,
                        code=code,
                        count=count,
                    )
                )


def is_long_list_of_names(column: Column) -> bool:
    """Whether it is text that never repeats. Reading a million such labels takes longer than all the rest."""
    if len(column) <= LONG_COLUMN or any(is_measurement(str(cell)) for cell in column[:5].to_pylist()):
        return False
    return distinct_share(column) == 1 and not any(map(is_measurement, sample(column, 20)))


def is_row_number(values: np.ndarray) -> bool:
    """Whether the numbers count the rows. Ages from 20 to 60 and a run of years are measurements."""
    if not values[0].is_integer():
        return False
    count, first, span = len(values), values.min(), np.ptp(values) + 1
    if not (count >= 5 and count <= span <= 1.25 * count and is_whole(values)):
        return False
    is_rising = bool((np.diff(values) > 0).all())
    if is_rising and span == count:
        is_serial = count >= 100 or (first > 1000 and first % 100 == 1)  # 1001, 1002 and so on
        return first in (0, 1) or (is_serial and not 1500 <= first <= 2100)
    # Some rows were deleted, or they were sorted by another column.
    return count >= 20 and first in (0, 1) and pd.Index(values).is_unique


def is_free_text(labels: pd.Categorical) -> bool:
    """Whether labels recur too seldom to learn from: most rows have one of their own."""
    counts = np.bincount(labels.codes[labels.codes >= 0])
    lone, filled = np.count_nonzero(counts == 1), counts.sum()
    return bool(lone == filled >= 5 or (len(counts) > 20 and lone > filled / 2))


def _why_useless(reading: Reading, values: Values) -> str | None:
    if reading.kind == "number" and values[0] % 1 > 0 and values[0] != values[-1]:  # most are settled at once
        return None
    gaps = pd.isna(values)
    if gaps.all():
        return Message("empty")
    # One value with gaps, such as a column of ticks, still tells rows apart.
    if not gaps.any() and (values == values[0]).all():
        return Message("constant")
    if reading.kind == "number" and is_row_number(values):
        return Message("a row number")
    if reading.kind == "category":
        if _ID_NAME.fullmatch(reading.name) and len(values.categories) > max(4, (~gaps).sum() / 2):
            return Message("an ID")
        if is_free_text(values) or REMARKS_NAME.fullmatch(reading.name):
            return Message("names or free text")
    if reading.kind == "date" and not reading.parts:
        return Message("dates over too short a time")
    return None
