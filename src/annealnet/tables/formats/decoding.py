"""Bytes in any encoding to UTF-8."""

from annealnet.tables.stops import OptionNeeded
from annealnet.translation import Message

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Rarer code pages are left to --encoding: on short files they win guesses that they should lose.
_CODE_PAGES = ("gb18030", "big5hkscs", "cp932", "cp949", "cp1250", "cp1251", "cp1252")


def as_utf8(
    content: bytes, source: str, encoding: str | None, code_page: str | None
) -> tuple[bytes, str | None]:
    """The text, and its code page if that was a guess. An earlier file's `code_page` rules out the others."""
    if content.isascii() and b"\0" not in content:
        return content, None
    import chardet

    allowed = _UNICODE + ((code_page,) if code_page else _CODE_PAGES)
    # A kilobyte from the first special character on. More would be numbers, which drown the few words.
    start = (len(content) - len(content.lstrip(bytes(range(1, 128))))) // 2 * 2  # UTF-16 comes in pairs
    sample = content[start : start + 1000]
    used = (
        encoding
        or chardet.detect(sample, include_encodings=allowed, no_match_encoding=allowed[-1])["encoding"]
    )
    if used is None:
        raise ValueError(
            Message(
                "{source} is not a table in a known format. Save it as CSV or xlsx, or pass --encoding.",
                source=source,
            )
        )
    try:
        text = content.decode(used).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        message = Message(
            "{source} cannot be read as {encoding} text ({error}). Pass --encoding.",
            source=source,
            encoding=used,
            error=str(error),
        )
        raise OptionNeeded(message, "encoding", ("utf-8", "utf-16", *_CODE_PAGES)) from None
    is_sure = encoding or used.lower().startswith(("ascii", "utf"))
    return text, None if is_sure else used
