"""A target's earlier values as inputs."""

import re
from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from annealnet.data.schema import MAX_COLUMNS
from annealnet.translation import Message

Lags = tuple[int, ...]  # rising, from 1
_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def read_lags(given: int | str | Sequence[int] | None) -> Lags:
    """A lone number N means the last N values. A list, or text like "1-3,24", names each lag."""
    if isinstance(given, str) and given.strip().isdecimal():
        given = int(given)
    if given is None or (isinstance(given, Integral) and given == 0):
        return ()
    items = re.split(r"[,，、;\s]+", given) if isinstance(given, str) else map(str, np.ravel(given).tolist())
    matches = [_RANGE.fullmatch(item) for item in items if item]
    spans = [(int(match[1]), int(match[2] or match[1])) for match in matches if match]
    if len(spans) < len(matches) or not all(0 < first <= last for first, last in spans):
        raise ValueError(
            Message(
                "lags must be a number of earlier rows, such as 3, or a list like 1,2,24,168; got {given!r}.",
                given=given,
            )
        )
    if isinstance(given, Integral):
        spans = [(1, int(given))]
    if sum(last - first + 1 for first, last in spans) > MAX_COLUMNS:
        raise ValueError(
            Message("A model takes at most {limit:,} inputs. Use fewer lags.", limit=MAX_COLUMNS)
        )
    return tuple(sorted({lag for first, last in spans for lag in range(first, last + 1)}))


def usual_lags(seasons: Sequence[float], known: np.ndarray) -> Lags:
    """The latest values and those around a season ago, as far as the series has rows to spare."""
    periods, reach = [round(season) for season in seasons], max(1, len(known) // 3)
    recent = range(1, int(np.clip(len(known) // 15, 2, 12)) + 1)
    seasonal = [lag for period in periods for lag in (period - 1, period, period + 1)]
    # Each gap costs a row for every lag, so a series with many gaps gets few lags.
    for wanted in ([*recent, *seasonal], [1, 2, *periods]):
        lags = tuple(sorted({lag for lag in wanted if 0 < lag <= reach}))
        if (known & has_history(known, lags)).sum() >= known.sum() / 2:
            return lags
    return (1,)


def lags_in_brief(lags: Lags) -> str:
    """As the option takes them: 1-3, 24."""
    runs = np.split(lags, np.flatnonzero(np.diff(lags) > 1) + 1)
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def lag_name(target: str, lag: int) -> str:
    return f"{target}[t-{lag}]"


def lag_names(targets: Iterable[str], lags: Iterable[int]) -> list[str]:
    return [lag_name(target, lag) for target in targets for lag in lags]


def with_lags(X: pd.DataFrame, y: pd.DataFrame, lags: Lags) -> pd.DataFrame:
    """X with each target's earlier values beside it, blank where the series has none."""
    earlier = {lag_name(name, lag): y[name].shift(lag) for name in y for lag in lags}
    if taken := [name for name in earlier if name in X]:
        raise ValueError(
            Message(
                "A column is already named {name!r}, which a lagged input needs. Rename it.", name=taken[0]
            )
        )
    return pd.concat([X, pd.DataFrame(earlier)], axis=1)


def has_history(known: np.ndarray, lags: Lags) -> np.ndarray:
    """Which rows have a `known` row at each of their lags."""
    complete = np.arange(len(known)) >= lags[-1]
    for lag in lags:
        complete[lag:] &= known[:-lag]
    return complete
