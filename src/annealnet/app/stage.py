"""A part of the page that is drawn anew without taking a control from under the user's hand."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from nicegui import ui

PATIENCE_SECONDS = 10


class Stage(ui.element, component="stage.js"):
    """The drawing on show stays alive until the browser has left it, so no click or keystroke is lost.

    `draw` fills a new drawing. `state` is what that depends on.
    """

    def __init__(self, draw: Callable[[], None], state: Callable[[], object], classes: str = "") -> None:
        super().__init__()
        self._draw, self._state, self._drawing_classes = draw, state, classes
        self._drawn: object = None
        self._turn = asyncio.Lock()

    async def refresh(self) -> None:
        """Does nothing while the user presses, types, or has a list or a file dialog open."""
        async with self._turn:
            with suppress(TimeoutError):  # the next call tries again
                if self._state() != self._drawn:
                    await self._replace()

    async def _replace(self) -> None:
        touches = await self.run_method("touchesAtRest", timeout=PATIENCE_SECONDS)
        if touches is None:
            return
        with self:
            state, new = self._state(), ui.column().classes(self._drawing_classes)
        try:
            with new:
                self._draw()
        finally:  # a drawing that failed is shown as far as it got, and not tried over and over
            shown = await self.run_method("show", new.id, touches, timeout=PATIENCE_SECONDS)
            if shown == new.id:
                self._drawn = state
            for drawing in [own for own in self if own.id != shown]:
                drawing.delete()
