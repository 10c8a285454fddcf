"""A table that the user has given, with their corrections and how it reads under them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from annealnet.options import FitOptions, Options
from annealnet.tables import Sheet, Table, read_sheet, sheet_names
from annealnet.workflow.preparing import prepare_table

SHOWN_ROWS, SHOWN_COLUMNS = 100, 40

Kind = TypeVar("Kind", bound=Options)


def options_for(kind: type[Kind], given: dict[str, Any]) -> Kind:
    """Those of the `given` options that a command takes. A blank field of the page is no option."""
    taken = {own.name for own in fields(kind)}
    return kind(**{name: value for name, value in given.items() if name in taken and value not in (None, "")})


def amended(given: dict[str, Any], option: str, value: Any) -> dict[str, Any]:
    """The change that gives an option a value. A list of marks or columns grows by it."""
    grows = option != "targets" and isinstance(vars(FitOptions()).get(option), tuple)
    return {option: [*(given.get(option) or ()), value] if grows else value}


@dataclass(frozen=True)
class Upload:
    """Has either a `table`, or the `problem` at which the reader stopped. `place` is among the uploads."""

    place: int
    source: str
    corrections: dict[str, Any]
    sheet_names: list[str]
    test_sheet_names: list[str]
    sheet: Sheet | None
    table: Table | None
    problem: ValueError | None

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def stem(self) -> str:
        return Path(self.name.removeprefix("example:")).stem

    def columns_of_runs(self) -> dict[str, Any]:
        """The options under which `suggest` sees the columns as a fit did, without a group's label."""
        if self.table is None:
            return self.corrections
        label, dropped = self.table.structure.column, self.corrections.get("drop", ())
        is_aside = label is not None and label not in [own.name for own in self.table.recipe.inputs]
        return self.corrections | {"targets": self.table.targets, "drop": [*dropped, *[label] * is_aside]}

    @classmethod
    def read(cls, place: int, source: str, corrections: dict[str, Any]) -> "Upload":
        """Raises ValueError only if there is nothing to show, and so nothing to correct."""
        corrections = {name: value for name, value in corrections.items() if value not in (None, "")}
        options, names = options_for(FitOptions, corrections), sheet_names(source)
        sheet = table = problem = None
        try:
            sheet = read_sheet(source, options, max_rows=SHOWN_ROWS, max_columns=SHOWN_COLUMNS)
        except ValueError:
            if not names:
                raise
        try:
            table = prepare_table(source, options)
        except ValueError as error:
            problem = error
        test_names = sheet_names(options.test) if options.test else names
        return cls(place, source, corrections, names, test_names, sheet, table, problem)
