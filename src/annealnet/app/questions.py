"""Where a command would stop and name an option, the page offers its values."""

from functools import partial
from typing import Any

from nicegui import ui

from annealnet.app.widgets import button, drop_zone, text, typed
from annealnet.app.workspace import Question, Workspace
from annealnet.translation import Message, message_of, tr, translated

_QUESTIONS = {
    "sheet": Message("Which sheet holds the table?"),
    "range": Message("Which cells hold the table?"),
    "targets": Message("Which column is to be predicted?"),
    "missing": Message("Does this stand for an empty cell?"),
    "decimal": Message("Which is the decimal mark?"),
    "day_first": Message("Does the day or the month come first in these dates?"),
    "header": Message("Does the first row hold names?"),
    "encoding": Message("Which encoding does the text have?"),
    "separator": Message("What separates the columns?"),
    "keep": Message("Which column should be used all the same?"),
    "lags": Message(
        "Is this a series, to be predicted from its own past? How many earlier values should count?"
    ),
}
ANSWERS: dict[str, dict[Any, str]] = {
    "header": {True: Message("Names"), False: Message("Data")},
    "day_first": {True: Message("Day first"), False: Message("Month first")},
    "decimal": {".": Message("Point: 1.5"), ",": Message("Comma: 1,5")},
}
_OTHER_WAYS = {
    "keep": Message("No, it is a real value"),
    "categorical": Message("No, it is a label"),
    "drop": Message("Leave the column out"),
}
_MOST_CHOICES = 30


def show_question(work: Workspace, question: Question) -> None:
    stop, answer = question.stop, partial(question.answer, question.stop.option)
    option = stop.option.removeprefix("test_")
    text("h2", translated(_QUESTIONS.get(option)) or tr("This table cannot be used as it is"))
    ui.label(work.shown(message_of(stop))).classes("caution").props("role=alert")
    with ui.row():
        if option == "targets_from":
            drop_zone(work, tr("Drop the file with the targets here."), answer)
            return
        titles = ANSWERS.get(option) or {
            own: tr("Yes, {text} means no value", text=own) if option == "missing" else str(own)
            for own in stop.choices[:_MOST_CHOICES]
        }
        for value, title in titles.items():
            button(translated(title), partial(answer, value))
        for other, column in stop.other_ways.items() if question.is_training else ():
            button(translated(_OTHER_WAYS[other]), partial(question.answer, other, column))
        if not titles or len(stop.choices) > _MOST_CHOICES:
            typed(tr("Your answer"), "", answer)
