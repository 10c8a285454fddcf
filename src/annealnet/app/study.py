"""A model, and all that was done with it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from annealnet.app.findings import Findings
from annealnet.app.uploads import Upload
from annealnet.models.estimator import NetEstimator
from annealnet.options import Options
from annealnet.studies.reports.names import label
from annealnet.translation import translated
from annealnet.workflow.exploring import setting_of

MODEL_SUFFIX = ".safetensors"
_FILE_OPTIONS = ("test", "targets_from", "test_targets_from")


class Call(NamedTuple):
    """A command that was carried out, with files under the names that the user knows."""

    arguments: list[str]
    options: Options

    @classmethod
    def of(cls, arguments: list[str], options: Options) -> "Call":
        files = {name: Path(path).name for name in _FILE_OPTIONS if (path := vars(options).get(name))}
        return cls(arguments, options.updated(files))


class Predicted(NamedTuple):
    """The file whose rows were predicted, and the options that it was read with."""

    source: str
    options: dict[str, Any]
    sheet_names: list[str]


@dataclass(eq=False)
class Study:
    """Its `findings`, `sheets` and `calls` go by the name of the command that they came from.

    Attributes:
        upload: The table that the model was trained on, unless it was opened from a file.
        goals: The options of `optimize` and `suggest`, as they would be typed.
        setting: The inputs at which the model is being explored.
        output: The target or class that its curves show.
        picked: The point of the front that the user chose.
    """

    model: NetEstimator
    name: str
    upload: Upload | None = None
    goals: dict[str, Any] = field(default_factory=dict)
    findings: dict[str, Findings] = field(default_factory=dict)
    sheets: dict[str, pd.DataFrame] = field(default_factory=dict)
    calls: dict[str, Call] = field(default_factory=dict)
    predicted: Predicted | None = None
    picked: int | None = None

    def __post_init__(self) -> None:
        self.setting, self.output = setting_of(self.model), self.model.output_names_[0]

    @property
    def file(self) -> str:
        return self.name + MODEL_SUFFIX

    @property
    def title(self) -> str:
        method = self.model.method
        named = f" ({translated(label(method))})" if isinstance(method, str) and method != "auto" else ""
        return f"{self.name}: {', '.join(self.model.target_names_[:3])}{named}"

    def is_like(self, other: "Study") -> bool:
        """Whether the same goals and rules make sense for both."""
        own, theirs = self.model, other.model
        return (own.schema_, own.output_names_) == (theirs.schema_, theirs.output_names_)
