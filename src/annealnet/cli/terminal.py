"""Progress bars on stderr, and tables and JSON on stdout."""

import json
import math
import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

import typer

from annealnet.wording import text_width

if TYPE_CHECKING:
    from annealnet.studies.reports.document import Column
    from annealnet.studies.scoring.steps import Result

INTERRUPTED = 130  # the exit status after Ctrl-C


def note(text: str) -> None:
    typer.echo(text, err=True)


class Display:
    """Notes, and between them a progress bar, which only a terminal shows. Ctrl-C leaves with status 130."""

    def __init__(self, description: str) -> None:
        self._description, self._lock = description, threading.Lock()
        self._bar: ExitStack | None = None

    def progress(self, share: float) -> None:
        with self._lock:
            if self._bar is None and share == 0 and sys.stderr.isatty():
                self._bar = ExitStack()
                self._update = self._bar.enter_context(progress_bar(self._description))
            if self._bar is not None:
                self._update(share)

    def note(self, text: str) -> None:
        self.hide_bar()
        note(text)

    def hide_bar(self) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.close()
            self._bar = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.hide_bar()
        if isinstance(error, KeyboardInterrupt):
            raise typer.Exit(INTERRUPTED) from None


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done, from any thread."""
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=1.0)
        yield lambda fraction: bar.update(task, completed=fraction)


def terminal_width() -> int:
    return shutil.get_terminal_size().columns


def print_columns(table: Sequence["Column"], width: float = math.inf) -> None:
    """Print a table in aligned columns. Nothing is cut short: to fit `width`, the headings are wrapped, and
    then the last columns go below, beside the first again.
    """
    columns = _padded(table, wrap=False)
    if text_width(_lines(columns)[0]) > width:
        columns = _padded(table, wrap=True)
    n_names = next((at for at, column in enumerate(table) if not column.is_text), 1)
    names, parts = columns[:n_names], [columns[: n_names + 1]]
    for column in columns[n_names + 1 :]:
        if text_width(_lines([*parts[-1], column])[0]) > width:
            parts.append([*names])
        parts[-1].append(column)
    typer.echo("\n\n".join("\n".join(filter(None, map(str.rstrip, _lines(part)))) for part in parts))


def _padded(table: Sequence["Column"], wrap: bool) -> list[list[str]]:
    headings = [[column.heading] for column in table]
    if wrap:
        widths = (
            max([10, *map(text_width, column.cells), *map(len, column.heading.split())]) for column in table
        )
        headings = [
            textwrap.wrap(own, width, break_on_hyphens=False)
            for (own,), width in zip(headings, widths, strict=True)
        ]
    columns = []
    for column, heading in zip(table, headings, strict=True):
        cells = [""] * (max(map(len, headings)) - len(heading)) + heading + column.cells
        widest = max(map(text_width, cells))
        gaps = [" " * (widest - text_width(cell)) for cell in cells]
        columns.append(
            [cell + gap if column.is_text else gap + cell for cell, gap in zip(cells, gaps, strict=True)]
        )
    return columns


def _lines(columns: list[list[str]]) -> list[str]:
    return ["  ".join(row) for row in zip(*columns, strict=True)]


def print_json(result: dict[str, Any]) -> None:
    typer.echo(json.dumps(_without_nan(result), indent=2, allow_nan=False))


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_steps(result: "Result") -> None:
    """A forecast's scores by steps ahead, if it has several."""
    from annealnet.studies.reports.series import step_table
    from annealnet.studies.scoring.steps import has_steps

    if has_steps(result):
        table = step_table(result)
        typer.echo(f"\n{table.title}\n")
        print_columns(table.columns, terminal_width())
