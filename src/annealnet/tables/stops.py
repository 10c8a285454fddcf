"""The error for a file that could mean several things."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from annealnet.translation import Message, message_of
from annealnet.wording import listed


class OptionNeeded(ValueError):
    """The data cannot settle a question, and an option can. The message names its flag.

    `option` is the name of its field in `annealnet.options`, and `choices` the values that would do,
    likeliest first. There are none where the answer is free text, such as an encoding. `other_ways` are
    options that would settle it otherwise in training, each with the column to give it.
    """

    def __init__(
        self, message: str, option: str = "", choices: Iterable[str | bool] = (), **other_ways: str
    ) -> None:
        super().__init__(message)
        self.option, self.choices, self.other_ways = option, tuple(choices), other_ways


@contextmanager
def offering_sheets(others: list[str]) -> Iterator[None]:
    """Where the sheet was a guess, what is wrong with its table may be that it is the wrong one."""
    try:
        yield
    except ValueError as error:
        stop = error if isinstance(error, OptionNeeded) else OptionNeeded("")
        option, choices = stop.option, stop.choices
        if not others or option == "sheet":
            raise
        if option in ("", "targets"):
            option, choices = "sheet", tuple(others)
        message = Message(
            "{problem} If the table is on another sheet ({sheets}), pass --sheet.",
            problem=message_of(error),
            sheets=listed(others, 6),
        )
        raise OptionNeeded(message, option, choices, **stop.other_ways) from None


def as_argument(text: str) -> str:
    """As it must be typed, in any system's shell."""
    return text if re.fullmatch(r"[\w,./:-]+", text) else f'"{text}"'
