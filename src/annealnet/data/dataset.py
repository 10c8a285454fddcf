"""The rows that models learn from and are scored on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from annealnet.data.schema import LARGEST_VALUE, Codes, Schema
from annealnet.data.series.lags import Lags, has_history, lags_in_brief, with_lags
from annealnet.data.series.timeline import Timeline
from annealnet.data.structure import Structure
from annealnet.data.task import is_whole
from annealnet.options import Task
from annealnet.translation import Message


@dataclass(eq=False, kw_only=True)
class Dataset:
    """Inputs and targets. `arguments.make_dataset` builds one from arrays, and `tables` from a file.

    Attributes:
        X: The inputs, under the schema's names.
        y: A Series for one target given as a vector, otherwise a DataFrame.
        rows: Each row's number as the user knows it: its line in the file, or its position from 1.
        timeline: The whole series, if the targets' earlier values are the last of the inputs.
        from_series: The rows are the adjusted steps of a series, whose timeline is kept elsewhere.
        label_dtype: That of the classes as given, which pandas may not keep.
    """

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    task: Task
    schema: Schema
    rows: np.ndarray
    structure: Structure = field(default_factory=Structure)
    weights: np.ndarray | None = None
    timeline: Timeline | None = None
    from_series: bool = False
    label_dtype: np.dtype | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    @property
    def lags(self) -> Lags:
        return self.timeline.setup.lags if self.timeline else ()

    @property
    def targets(self) -> list[str]:
        return [str(self.y.name)] if self.y.ndim == 1 else list(self.y.columns)

    @cached_property
    def categories(self) -> dict[int, Codes]:
        return self.schema.categories(self.X)

    @cached_property
    def values(self) -> np.ndarray:
        """The inputs as numbers, with each category as its number in `categories`."""
        return self.schema.read(self.X, self.categories)

    @cached_property
    def classes(self) -> np.ndarray:
        labels = pd.unique(self.y.to_numpy().ravel())
        try:
            return np.sort(labels).astype(self.label_dtype or labels.dtype)
        except TypeError:
            raise ValueError("The target mixes numbers and text. Give all of its classes one type.") from None

    @cached_property
    def truth(self) -> np.ndarray:
        """Each row's position among `classes`, or the targets as rows by columns."""
        if self.classifies:
            codes, labels = pd.factorize(self.y.to_numpy().ravel())
            return pd.Index(self.classes.tolist()).get_indexer(labels.tolist())[codes]
        try:
            values = self.y.to_numpy(float).reshape(len(self), -1)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"A regressor needs a numeric target ({error}). For classes, use NetClassifier."
            ) from None
        if (wrong := ~(np.abs(values) <= LARGEST_VALUE)).any():
            at, column = np.argwhere(wrong)[0]
            raise ValueError(
                Message(
                    "The target {name!r} is infinite or absurdly large in row {row}.",
                    name=self.targets[column],
                    row=self.rows[at],
                )
            )
        return values

    @cached_property
    def class_counts(self) -> np.ndarray:
        return np.bincount(self.truth)

    def column(self, name: str) -> pd.Series | None:
        return self.X.get(name)

    def take(self, positions: np.ndarray) -> Self:
        """Some of the rows, with the same kinds of column and what is known of how they relate."""
        return replace(
            self,
            X=self.X.iloc[positions],
            y=self.y.iloc[positions],
            rows=self.rows[positions],
            structure=self.structure.take(positions),
            weights=None if self.weights is None else self.weights[positions],
            timeline=self.timeline and self.timeline.take(positions),
        )

    def lagged(self, line: Timeline) -> Self:
        """With each target's earlier values as inputs, and without the rows that lack any of those."""
        lags, y = line.setup.lags, pd.DataFrame(self.y)
        is_first = np.diff(line.at, prepend=-1) > 0
        if not (usable := (has_history(line.known, lags) & line.known)[line.at] & is_first).any():
            raise ValueError(
                Message(
                    "No row has known values at lags {lags}. Use fewer lags or a longer series.",
                    lags=lags_in_brief(lags),
                )
            )
        earlier = with_lags(line.X, line.y, lags).iloc[line.at, self.X.shape[1] :]
        X = pd.concat([self.X, earlier.set_axis(self.X.index)], axis=1)
        data = replace(self, X=X, schema=Schema.infer(X), timeline=line).take(np.flatnonzero(usable))
        if data.classifies and y.dtypes.iloc[0].kind == "f" and is_whole(data.y.to_numpy()):
            data.y, data.label_dtype = data.y.astype(int), None  # gaps had turned the class 1 into 1.0
        return data

    def followed_by(self, other: "Dataset") -> "Dataset":
        """These rows and then those of another set, whose relatives among these must be gone."""
        X, y = self.schema.frame(other.X, "the training table"), self.targets_of(other)
        return Dataset(
            X=pd.concat([self.X, X]),
            y=pd.concat([self.y, y]),
            task=self.task,
            schema=self.schema,
            rows=np.append(self.rows, other.rows),
            structure=self.structure.extended(len(other)),
            timeline=self.timeline and other.timeline and self.timeline.followed_by(other.timeline),
        )

    def targets_of(self, other: "Dataset") -> pd.Series | pd.DataFrame:
        """The targets of further rows in the form of these: by name if the names agree, else by position."""
        if len(other.targets) != len(self.targets):
            raise ValueError(
                f"The validation or test rows have {len(other.targets)} targets, not {len(self.targets)}."
            )
        y: Any = pd.DataFrame(other.y)
        if other.targets != self.targets and sorted(other.targets) == sorted(self.targets):
            y = y[self.targets]
        y = y.set_axis(self.targets, axis=1)
        return y.iloc[:, 0] if self.y.ndim == 1 else y
