"""A table that the user has given, with their corrections and how it reads under them."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from annealnet.options import FileOptions, FitOptions, Options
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
    def read(cls, place: int, source: str) -> "Upload":
        """Raises ValueError only if there is nothing to show, and so nothing to correct."""
        names = sheet_names(source)
        return cls(place, source, {}, names, names, None, None, None).corrected({})

    def corrected(self, changes: dict[str, Any]) -> "Upload":
        """The table under further corrections. The grid is read again only if they are about the file."""
        given = {
            name: value for name, value in (self.corrections | changes).items() if value not in (None, "")
        }
        options, sheet = options_for(FitOptions, given), self.sheet
        if sheet is None or options_for(FileOptions, given) != options_for(FileOptions, self.corrections):
            sheet = self._read_sheet(options)
        table = problem = None
        try:
            table = prepare_table(self.source, options)
        except ValueError as error:
            problem = error
        test_names = sheet_names(options.test) if options.test else self.sheet_names
        return Upload(self.place, self.source, given, self.sheet_names, test_names, sheet, table, problem)

    def _read_sheet(self, options: FileOptions) -> Sheet | None:
        try:
            return read_sheet(self.source, options, max_rows=SHOWN_ROWS, max_columns=SHOWN_COLUMNS)
        except ValueError:
            if not self.sheet_names:
                raise
            return None  # another sheet may still be chosen
