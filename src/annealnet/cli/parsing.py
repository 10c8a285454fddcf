"""Showing the dataclasses of `annealnet.options` to Typer as the flags that they declare."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from annealnet.options import Flag, Options

TableArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="A CSV, text, Excel, ARFF, .mat or Parquet file, or example:wine, example:diabetes and others.",
    ),
]
ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model saved by fit.")]
AsJson = Annotated[
    bool, typer.Option("--json", help="Print the results as one JSON object.", rich_help_panel="Output")
]

# What a newcomer needs most comes first. Any other panel, such as the file's format, follows these.
_PANELS = (
    "Goals",
    "Comparison",
    "Route",
    "Columns",
    "Allowed settings",
    "Network",
    "Output",
    "Held-out rows",
    "Classic settings",
    "Time series",
    "Search",
    "Running",
)


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """Typer's help puts <bool> after a switch such as --json, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command's one parameter of an `Options` type its value from the command line."""
    own = dict(inspect.signature(command).parameters)
    name = next(
        name
        for name, it in own.items()
        if isinstance(it.annotation, type) and issubclass(it.annotation, Options)
    )
    kind = own.pop(name).annotation
    fields = _in_order_of_help(kind)
    flags = [_parameter(field.name, field.default, field.metadata["flag"]) for field in fields]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        values = {field.name: given.pop(field.name) for field in fields}
        options = kind(**{key: value for key, value in values.items() if value is not None})
        command(**given, **{name: options})

    shown = flags + [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own.values()]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    return run


def _in_order_of_help(kind: type[Options]) -> list[dataclasses.Field[Any]]:
    """Typer shows panels in the order of their first flags. In each, the command's own flags lead."""

    def place(field: dataclasses.Field[Any]) -> tuple[int, bool]:
        panel = field.metadata["flag"].panel
        is_inherited = field.name not in inspect.get_annotations(kind)
        return _PANELS.index(panel) if panel in _PANELS else len(_PANELS), is_inherited

    return sorted(dataclasses.fields(kind), key=place)


def _parameter(name: str, default: Any, flag: Flag) -> inspect.Parameter:
    # Typer would turn these defaults into its own type, 0 into "0". None leaves them to the dataclass.
    if default == () or (flag.typed_as is str and not isinstance(default, str)):
        default = None
    option = typer.Option(
        flag.spelt(name),
        help=f"{flag.help} Repeatable." if flag.typed_as == list[str] else flag.help,
        metavar=flag.metavar,
        rich_help_panel=flag.panel,
        min=flag.least,
        max=flag.most,
        show_default=default is not None and default is not False,
    )
    annotation = Annotated[flag.typed_as | None if default is None else flag.typed_as, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
