"""`annealnet tsp`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from annealnet.cli.parsing import AsJson, with_flags
from annealnet.cli.terminal import INTERRUPTED, note
from annealnet.options import TourOptions

if TYPE_CHECKING:
    from annealnet.tours import Route

MOST_PRINTED = 1000

FileArgument = Annotated[
    str, typer.Argument(metavar="FILE", help="TSPLIB, a table of places or distances, or example:fogel30.")
]


@with_flags
def tsp(file: FileArgument, options: TourOptions, as_json: AsJson = False) -> None:
    """Find a short route through every place: the travelling salesman problem.

    Example: annealnet tsp example:fogel30 --plot route.png
    """
    from annealnet.workflow.routing import tsp_table

    def show(route: "Route") -> None:
        typer.echo(_as_json(route) if as_json else _as_text(route, is_saved=options.out is not None))

    route = tsp_table(file, options=options, progress=sys.stderr.isatty(), on_note=note, on_result=show)
    if route.reason == "interrupted":
        raise typer.Exit(INTERRUPTED)


def _as_json(route: "Route") -> str:
    length = int(route.length) if route.length.is_integer() else route.length
    result = {"length": length, "order": (route.order + 1).tolist(), "names": route.names}
    return json.dumps(result | {key: getattr(route, key) for key in ("closed", "reason", "steps", "seconds")})


def _as_text(route: "Route", is_saved: bool) -> str:
    n, unit = len(route.order), " km" if route.cities.on_globe else ""
    length = f"{route.length:.0f}" if route.length.is_integer() else f"{route.length:.9g}"
    summary = f"{'Closed tour' if route.closed else 'Open route'} of {n:,} cities, length {length}{unit}"
    if is_saved and n > MOST_PRINTED:
        return summary
    names = route.names
    return f"{summary}\n{' -> '.join(names + names[:1] if route.closed else names)}"
