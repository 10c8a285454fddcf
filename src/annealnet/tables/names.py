"""Column names: tidying them, and finding the column that a user means."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from annealnet.translation import Message
from annealnet.wording import listed

# What people call a variable or a file of targets, with or without train, test and the like.
TARGET_NAME = re.compile(
    r"(?i:(?:(?:train|test)_?)?(?:[yt]|targets?|out(?:put)?s?|labels?)(?:_\w+|train|test|val|data|\d*))"
)
_COMMA = re.compile("[,，、]")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\ufeff]")


def tidy(text: str) -> str:
    """Text as it looks: no stray spaces, control characters or detached accents."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spaces, underscores or the width of characters."""
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Tidy names, with blanks called "column 3" and repeats called "name (2)"."""
    taken: dict[str, int] = {}
    for position, given in enumerate(names, 1):
        name = stem = tidy(given) or f"column {position}"
        while name in taken:
            taken[stem] += 1
            name = f"{stem} ({taken[stem]})"
        taken[name] = 1
    return list(taken)


def match_names(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """The name that each wanted one stands for: itself, or else the only free one that is alike."""
    wanted, exact = list(wanted), set(names)
    found = {name: name for name in wanted if name in exact}
    alike: dict[str, list[str]] = {}
    for name in exact.difference(found):
        alike.setdefault(name_key(name), []).append(name)
    for name in wanted:
        if name not in found and len(alike.get(name_key(name), ())) == 1:
            found[name] = alike.pop(name_key(name))[0]
    return found


def find_columns(references: Iterable[str | int], names: Sequence[str]) -> list[str]:
    """The columns meant by names, positions from 1, ranges of positions, or lists of those with commas."""
    return list(dict.fromkeys(name for reference in references for name in _find(reference, names)))


def find_column(reference: str | int, names: Sequence[str]) -> str:
    found = _find(reference, names)
    if len(found) > 1:
        raise ValueError(
            Message(
                "{reference!r} names {count} columns, but only one can be used here.",
                reference=reference,
                count=len(found),
            )
        )
    return found[0]


def _find(reference: str | int, names: Sequence[str]) -> list[str]:
    text = tidy(str(reference))
    if isinstance(reference, str) and (found := match_names([text], names)):
        return [found[text]]
    if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text):
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= len(names):
            raise ValueError(
                Message(
                    "There is no column {position}: positions run from 1 to {count}.",
                    position=text,
                    count=len(names),
                )
            )
        return list(names[first - 1 : last])
    if text == "-1":
        return [names[-1]]
    if len(items := split_list(text)) > 1:
        return find_columns(items, names)
    close = [name for name in names if text and name_key(name).startswith(name_key(text))]
    close = close or get_close_matches(text, names, n=1)
    hint = (
        Message("Did you mean {name!r}?", name=close[0])
        if close
        else Message("The columns are {names}.", names=listed(names))
    )
    raise ValueError(Message("There is no column named {name!r}. {hint}", name=text, hint=hint))


def prediction_names(result: str) -> list[str]:
    """The columns in which a sheet of suggested runs has a result's prediction and its interval."""
    return [f"predicted {result}", f"predicted {result} low", f"predicted {result} high"]


def suggestion_columns(names: Sequence[str]) -> list[str]:
    """Those of a table's columns that came with suggested runs."""
    known = set(names)
    return [own for name in names if known.issuperset(added := prediction_names(name)) for own in added]


def split_list(text: str) -> list[str]:
    """The items of a list typed with commas, on a Western or a Chinese keyboard."""
    return [item.strip() for item in _COMMA.split(text)]


def split_names(text: str, names: Sequence[str]) -> list[str]:
    """As `split_list`, but any of the `names` stays whole, although it may hold commas."""
    keys, found, start = set(map(name_key, names)), [], 0
    ends = [*(comma.start() for comma in _COMMA.finditer(text)), len(text)]
    while later := [end for end in ends if end >= start]:
        end = next((own for own in reversed(later) if name_key(text[start:own]) in keys), later[0])
        found.append(item if (item := text[start:end]) in names else item.strip())
        start = end + 1
    return found
