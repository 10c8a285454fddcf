"""The message catalogue: gettext's .po files in `locales/`, and the language of the current thread."""

import gettext
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

LANGUAGES = {"en": "English", "zh": "中文"}
LOCALES = Path(__file__).with_name("locales")

_language = ContextVar("language", default="en")


def check_language(language: str | None) -> None:
    if language is not None and language not in LANGUAGES:
        raise ValueError(f"The language is {' or '.join(LANGUAGES)}; got {language!r}.")


def current_language() -> str:
    return _language.get()


@contextmanager
def in_language(language: str | None) -> Iterator[None]:
    """Word verdicts, reports and figures in "en" or "zh" inside this block. None changes nothing.

    It holds for this thread or asyncio task alone, so a server can answer in two languages at once.
    """
    check_language(language)
    token = _language.set(language or _language.get())
    try:
        yield
    finally:
        _language.reset(token)


def tr(text: str, plural: str | None = None, /, **values: Any) -> str:
    """A message in the current language, with `values` in its {fields}.

    With `plural`, the value `count` chooses the form. Values stay as they are, unless they are `Message`s.
    """
    catalogue = _catalogue(_language.get())
    form = catalogue.gettext(text) if plural is None else catalogue.ngettext(text, plural, values["count"])
    return form.format(**{name: translated(value) for name, value in values.items()})


class Message(str):
    """English text that is kept, in a constant or a result, and `translated` when it is shown.

    It takes the arguments of `tr`.
    """

    _translate: partial[str]

    def __new__(cls, text: str, plural: str | None = None, /, **values: Any) -> Self:
        return cls._worded_by(partial(tr, text, plural, **values))

    @classmethod
    def composed(cls, compose: Callable[..., str], /, *parts: Any) -> Self:
        """What `compose` makes of the translated `parts`, which a plain join or edit would leave English."""
        return cls._worded_by(partial(_compose, compose, *parts))

    @classmethod
    def _worded_by(cls, translate: partial[str]) -> Self:
        with in_language("en"):
            message = super().__new__(cls, translate())
        message._translate = translate
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return self._worded_by, (self._translate,)

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # pandas copies a frame's notes at every operation


def translated(text: Any) -> Any:
    """A `Message` in the current language. Anything else, such as a user's text, stays as it is."""
    if not isinstance(text, Message):
        return text
    return str(text) if _language.get() == "en" else text._translate()


def message_of(error: BaseException) -> str:
    """What an error or a warning says: its `Message` if it has one, which `str` would make plain English."""
    if len(error.args) == 1 and isinstance(error.args[0], Message):
        return error.args[0]
    return str(error)


def _compose(compose: Callable[..., str], *parts: Any) -> str:
    return compose(*map(translated, parts))


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    """Compiled in memory, so that no .mo file can go stale."""
    catalogue = gettext.NullTranslations()
    for path in sorted((LOCALES / language).glob("*.po")):
        import polib

        compiled = polib.pofile(path.read_text(encoding="utf-8"), encoding="utf-8").to_binary()
        catalogue.add_fallback(gettext.GNUTranslations(io.BytesIO(compiled)))
    return catalogue
