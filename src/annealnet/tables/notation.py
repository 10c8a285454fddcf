"""How people write one cell: a number, a date, a time of day, or no value at all."""

import datetime
import re
from typing import NamedTuple

from annealnet.options import Decimal

UNCALCULATED = "#UNCALCULATED!"  # stands for a formula whose result the workbook does not hold
MISSING = frozenset(
    {"", "?", "？", "na", "n/a", "n.a.", "nan", "<na>", "null", "nat", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#spill!", "#calc!"}
    | {"#field!", "#blocked!", "#connect!", "#busy!", "#unknown!", "#getting_data", "#python!", "#error!"}
    | {UNCALCULATED.lower()}
)
# Among words these are answers, such as the classes + and -. Among numbers they are gaps.
MISSING_NUMBER = MISSING | {"-", "--", "---", "–", "—", "——", "/", ".", "none", "missing", "无", "缺失"}

_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans(
    "−–’\xa0\u202f\u2009", "--'   "
)
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥￥]?) ?(?P<late_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,']| (?=[0-9]{3}))*)(?:[eEdD](?P<exponent>[-+]?[0-9]{1,3}))?"
    r"(?: ?± ?[0-9][0-9.,]* ?[a-hA-H*]{0,4})?"  # an error, and the letters of a significance test
    r"(?P<minus>-?) ?(?P<unit>(?:[^\W\d_]|[%‰°℃℉€$£㎡])[^\s\d]{0,7}(?:(?<=m)[23])?)?"
)
_UNAMBIGUOUS = re.compile(r"-?[0-9]+([.,])(?:[0-9]{4,}|[0-9]{1,2})")  # the commonest form, read at once
_BARE = re.compile(r"[-+]?(?:\d+\.?\d*|inf|infinity|∞)", re.IGNORECASE)
_DIGITS = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d*)(?:,\d+)?"),
}
_AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
SERIAL_DATE = re.compile(r"[2-5]\d{4}(?:\.\d+)?")  # a spreadsheet's count of days, from 1954 to 2064
DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|(?:19|20)\d\d[-/年](?:0?[1-9]|1[0-2])月?"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|(?:\d\d?[- ])?{_MONTH}[- ](?:\d\d?,? )?(?:\d\d){{1,2}})(?:[ T]\d\d?:\d\d.*)?"
    rf"|{COMPACT_DATE.pattern}(?:T\d{{4}}(?:\d\d)?Z?|[ T]\d\d:\d\d.*)",
    re.IGNORECASE,
)
TIME = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


class Number(NamedTuple):
    """A cell's value under each decimal mark that fits it: 1,5 has one reading and 1,500 has two."""

    readings: dict[str, float]
    unit: str

    def value(self, decimal: Decimal) -> float:
        return self.readings.get(decimal, next(iter(self.readings.values())))


def parse_number(text: str) -> Number | None:
    """Read forms such as 1.5e3, 1,234.5, 1 234,5, (12), $5, 12%, 3 kg and 4.1±0.2."""
    if plain := _UNAMBIGUOUS.fullmatch(text):
        return Number({plain[1]: float(text.replace(",", "."))}, "")
    text = text.translate(_TO_ASCII).strip()
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _NUMBER.fullmatch(text[1:-1] if bracketed else text)
    if not parts:
        return None
    sign = "-" if bracketed or "-" in parts.group("sign", "late_sign", "minus") else ""
    readings = {
        mark: float(f"{sign}{parts['digits'].translate(_AS_PYTHON[mark])}e{parts['exponent'] or 0}")
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(parts["digits"])
    }
    return Number(readings, parts["currency"] + (parts["unit"] or "")) if readings else None


def hours(time: re.Match[str]) -> float:
    """A match of TIME in hours: 8:30 is 8.5."""
    return int(time[1]) + int(time[2]) / 60 + float(time[3] or 0) / 3600


def form_of(text: str) -> str:
    """What a cell holds: "number", "moment" for a date or a time, or "" for a word."""
    if _BARE.fullmatch(text) or _UNAMBIGUOUS.fullmatch(text):
        return "number"
    return (
        "moment" if DATE.fullmatch(text) or TIME.fullmatch(text) else "number" if parse_number(text) else ""
    )


def is_measurement(text: str) -> bool:
    return bool(form_of(text))


def cell_text(cell: object) -> str:
    """The text for a value that a workbook or a MATLAB cell stores."""
    if isinstance(cell, float):
        return number_text(float(cell))
    if isinstance(cell, datetime.date) and cell == datetime.date(1900, 1, 1):  # a spreadsheet's day 1
        return "24:00:00"
    if isinstance(cell, datetime.timedelta):
        return time_text(cell.total_seconds())
    return str(cell)


def time_text(duration: float) -> str:
    """Seconds as TIME reads them: 30600 is 8:30:00."""
    minutes, seconds = divmod(round(duration), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def number_text(value: float) -> str:
    """The shortest text for a number that cannot be mistaken for one with a thousands point."""
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." else text
