"""Settings typed as COL=VALUE, read as forgivingly as the model's table was."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from annealnet.models.encoding.columns import CategoryColumn
from annealnet.models.model import Classifier, Model
from annealnet.options import Assigned
from annealnet.tables import Table
from annealnet.tables.names import match_names, split_list, split_names
from annealnet.tables.notation import DATE, TIME, hours, parse_number
from annealnet.tables.recipe import Recipe
from annealnet.translation import Message
from annealnet.wording import listed

_EQUALS = re.compile("[=＝]")
_FIX_USAGE = Message("--fix takes COL=VALUE")
_BOUND_USAGE = Message("--bound takes COL=LOW:HIGH")


@dataclass(frozen=True)
class Assignments:
    """Each method that reads one setting returns its column's name and its value."""

    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    labels: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    class_column: str | None = None

    @classmethod
    def of_model(cls, model: Model) -> Self:
        labels = {own.name: own.categories for own in model.columns_ if isinstance(own, CategoryColumn)}
        units = dict.fromkeys(model.output_names_, "%") | _units(model.table_recipe())  # % for a probability
        class_column = model.target_names_[0] if isinstance(model, Classifier) else None
        return cls(model.schema_.names, model.output_names_, labels, units, class_column)

    @classmethod
    def of_table(cls, table: Table) -> Self:
        labels = {table.schema.names[at]: list(codes) for at, codes in table.categories.items()}
        return cls(table.schema.names, table.targets, labels, _units(table.recipe))

    def goals(self, texts: Iterable[Any]) -> list[str]:
        whole = [*self.outputs, *(f"{self.class_column}={label}" for label in self.outputs)]
        return [self.output(text) for text in each_name(texts, whole)]

    def columns(self, texts: Iterable[Any]) -> list[str]:
        return [match_names([text], self.inputs).get(text, text) for text in each_name(texts, self.inputs)]

    def output(self, text: str) -> str:
        """A target, or a class given as LABEL or COL=LABEL."""
        if found := match_names([text], self.outputs):
            return found[text]
        if self.class_column is None:
            raise ValueError(
                Message(
                    "{name!r} is not a target of this model, which predicts {targets}.",
                    name=text,
                    targets=listed(self.outputs),
                )
            )
        name, _, label = text.replace("＝", "=").partition("=")
        if label and match_names([name], [self.class_column]):
            return self.output(label)
        raise ValueError(
            Message(
                "This model predicts classes, so name one of them: {classes}.", classes=listed(self.outputs)
            )
        )

    def wanted(self, text: str) -> tuple[str, float]:
        name, equals, value = text.replace("＝", "=").rpartition("=")
        if not equals:
            raise ValueError(Message("--reach takes COL=VALUE, not {text!r}.", text=text))
        name = self.output(name)
        return name, self._number(name, value)

    def weighted(self, text: str) -> tuple[str, float]:
        name, equals, value = text.replace("＝", "=").rpartition("=")
        if not equals:
            raise ValueError(Message("--weight takes COL=NUMBER, not {text!r}.", text=text))
        return self.output(name), self._number("--weight", value)

    def factor(self, text: str) -> tuple[str, Any]:
        """A new factor's (low, high), or its levels."""
        name, _, value = (part.strip() for part in text.replace("＝", "=").partition("="))
        if name and len(ends := re.split("[:：]", value)) == 2 and all(map(parse_number, ends)):
            if any(number and number.unit for number in map(parse_number, ends)):
                raise ValueError(f'Put the unit of {name!r} in its name, as in --factor "mass (kg)=1:3".')
            return name, tuple(self._number(name, end) for end in ends)
        if not name or len(levels := split_list(value)) < 2 or not all(levels):
            raise ValueError(f"--factor takes NAME=LOW:HIGH, or levels as in NAME=A,B,C; not {text!r}.")
        return name, levels

    def fixed(self, text: str) -> tuple[str, Any]:
        name, value = _split(text, self.inputs, _FIX_USAGE)
        return name, self._label(name, value) if name in self.labels else self._number(name, value)

    def bounded(self, text: str) -> tuple[str, Any]:
        name, value = _split(text, [*self.inputs, *self.outputs], _BOUND_USAGE)
        if name in self.labels:
            labels = [value] if value in self.labels[name] else split_list(value)
            return name, [self._label(name, label) for label in labels]
        if len(ends := re.split("[:：]", value)) != 2:
            raise ValueError(
                Message("--bound takes COL=LOW:HIGH, COL=LOW: or COL=:HIGH, not {text!r}.", text=text)
            )
        return name, [self._number(name, end) if end.strip() else None for end in ends]

    def _label(self, name: str, text: str) -> str:
        labels = [label for label in self.labels[name] if label is not None]
        return match_names([text], labels).get(text, text)

    def _number(self, name: str, text: str) -> float:
        if time := TIME.fullmatch(text):
            return hours(time)
        if self.units.get(name) == "days" and DATE.fullmatch(text.strip()):
            return float((pd.Timestamp(text) - pd.Timestamp(0)) / pd.Timedelta(days=1))
        number, unit = parse_number(text), self.units.get(name, "")
        if not number or number.unit not in ("", unit):
            wanted = Message("a number in {unit}", unit=unit) if unit else Message("a number")
            raise ValueError(
                Message("{name!r} needs {wanted}, not {text!r}.", name=name, wanted=wanted, text=text)
            )
        if "," in text and len(number.readings) > 1:
            raise ValueError(
                Message(
                    "{text!r} could hold a decimal comma or a thousands comma. Write it without one.",
                    text=text,
                )
            )
        value = number.value(".")
        if unit == "%" and not number.unit and abs(value) > 1:
            raise ValueError(
                Message(
                    "{name!r} is a percentage. Write {text}%, or a fraction from 0 to 1.",
                    name=name,
                    text=text,
                )
            )
        return value / 100 if number.unit == "%" else value


def assigned(given: Assigned, read: Callable[[str], tuple[str, Any]]) -> dict[str, Any]:
    """Read typed settings, of which no two may differ about a column. A mapping is already read."""
    if isinstance(given, Mapping):
        return dict(given)
    found: dict[str, Any] = {}
    for name, value in map(read, given):
        if found.setdefault(name, value) != value:
            raise ValueError(
                Message(
                    "{name!r} is given twice, as {first} and as {second}. Keep one.",
                    name=name,
                    first=found[name],
                    second=value,
                )
            )
    return found


def each_name(texts: Iterable[Any], names: Sequence[str]) -> list[str]:
    """The texts, with each list of names split at its commas."""
    return [own for text in texts for own in split_names(str(text), names)]


def _units(recipe: Recipe) -> dict[str, str]:
    return {
        own.name: "days" if own.kind == "date" else own.unit or "" for own in recipe.inputs + recipe.targets
    }


def _split(text: str, names: Sequence[str], usage: str) -> tuple[str, str]:
    """Names and labels may hold "=" themselves, as in income=<=50K."""
    for at in (equals.start() for equals in _EQUALS.finditer(text)):
        if found := match_names([text[:at]], names):
            return found[text[:at]], text[at + 1 :]
    if not _EQUALS.search(text):
        raise ValueError(Message("{usage}, not {text!r}.", usage=usage, text=text))
    raise ValueError(
        Message(
            "There is no input {name!r}. Choose from {names}.",
            name=_EQUALS.split(text)[0],
            names=listed(names, 30),
        )
    )
