"""Work on a thread of its own, so that the page stays responsive and a reload does not end it."""

import logging
import threading
from collections.abc import Callable, Sequence
from time import monotonic

from annealnet.control import Advance
from annealnet.translation import Message, in_language, message_of

_STILL_SECONDS = 3.0


class Job:
    """`work` takes the job, for its `progress` and `stop`. `ended` gets its failure, or None."""

    def __init__(self, title: str, can_stop: bool) -> None:
        self.title, self.can_stop = title, can_stop
        self.stop, self.share = threading.Event(), 0.0
        self.curves: dict[str, Sequence[tuple[float, float]]] = {}
        self._followed, self._reported = 0.0, monotonic()

    @property
    def is_waiting(self) -> bool:
        """Whether it has hardly begun, and has been silent for a while."""
        return self.share < 0.1 and monotonic() > self._reported + _STILL_SECONDS

    def progress(self, share: float) -> None:
        self.share, self._reported = float(share), monotonic()
        if isinstance(share, Advance) and len(share.curve) > 1:
            # Many networks train at once. The longest curve is followed, until it has been still for a while.
            is_longest = len(share.curve) >= len(self.curves.get(share.method, ()))
            if is_longest or monotonic() > self._followed + _STILL_SECONDS:
                self.curves[share.method], self._followed = share.curve, monotonic()

    def start(
        self, work: Callable[["Job"], None], language: str, ended: Callable[[Exception | None], None]
    ) -> None:
        def run() -> None:
            failure = None
            with in_language(language):
                try:
                    work(self)
                except KeyboardInterrupt:
                    pass  # the user pressed Stop
                except Exception as error:
                    failure = error
            ended(failure)

        threading.Thread(target=run, daemon=True).start()


def message_for(error: Exception) -> str:
    """What to tell the user. A fault of ours is also logged."""
    if isinstance(error, (ValueError, OSError, MemoryError)):
        return message_of(error) or Message("There is not enough memory.")
    logging.getLogger("annealnet").error("A job of the app failed", exc_info=error)
    return Message("Something went wrong inside annealnet: {error}", error=repr(error))
