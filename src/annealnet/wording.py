"""Lists and counts as they stand in messages."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from annealnet.translation import Message, tr, translated


def listed(items: Sequence[object], most: int = 12) -> str:
    """Items joined by commas, cut short if they are many."""
    texts = [item if isinstance(item, str) else str(item) for item in items[:most]]
    shown = Message.composed(_with_commas, texts) if texts else ""
    if len(items) <= most:
        return shown
    return Message("{items} and {count:,} more", items=shown, count=len(items) - most)


def listed_with_reasons(reasons: Mapping[str, str], most: int = 12) -> str:
    """Names, each with its reason in brackets."""
    items = [
        Message("{name} ({reason})", name=name, reason=reason) if at < most else name
        for at, (name, reason) in enumerate(reasons.items())
    ]
    return listed(items, most)


def quoted(text: str) -> str:
    return Message("{text!r}", text=text)


def joined(words: Sequence[str], conjunction: str = "and") -> str:
    """All of the words, as a sentence in the current language has them. `conjunction` is "and" or "or"."""
    if len(words) == 1:
        return translated(words[0])
    others = _with_commas(words[:-1])
    if conjunction == "or":
        return tr("{others} or {last}", others=others, last=words[-1])
    return tr("{others} and {last}", others=others, last=words[-1])


def _with_commas(words: Sequence[str]) -> str:
    return reduce(
        lambda first, second: tr("{first}, {second}", first=first, second=second), map(translated, words)
    )


def prose(sentences: Iterable[str]) -> str:
    """Whole sentences as one paragraph. Chinese has no space after a full stop."""
    texts = [translated(sentence) for sentence in sentences if sentence]
    return "".join(text if text.endswith("。") else f"{text} " for text in texts).rstrip()


def text_width(text: str) -> int:
    """In the widths of a Latin letter. A Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def counted(count: int, noun: str) -> str:
    """For English only. A message that is translated has its own plural."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
