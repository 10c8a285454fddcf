"""Rules such as "A + B <= 60", parsed into arithmetic on columns. No text is ever run as code."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import NoReturn

import numpy as np

from annealnet.data.factors import ConstantSum
from annealnet.tables.names import match_names
from annealnet.translation import Message
from annealnet.wording import listed

MAX_LENGTH, MAX_DEPTH = 2000, 20

Columns = Mapping[str, np.ndarray]
Expression = Callable[[Columns], np.ndarray]

_SPELLINGS = str.maketrans(
    {"≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "×": "*", "·": "*", "÷": "/", "−": "-"}
)
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_QUOTED = re.compile(r"""(["'`])(.+?)\1""")
_SYMBOL = re.compile(r"<=|>=|=<|=>|==|\*\*|[-+*/^()<>=%]")
_SYNONYMS = {"=<": "<=", "=>": ">=", "==": "=", "**": "^"}
_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}
_COMPARISONS = ("<=", ">=", "<", ">", "=")


@dataclass(frozen=True, eq=False)
class Rule:
    """It holds where `excess` is at most 0; or below 0 if `sign` is "<"; or 0 if `sign` is "="."""

    text: str
    names: tuple[str, ...]
    sign: str
    excess: Expression
    is_inferred: bool = False  # from the rows, and not asked for

    @classmethod
    def of_sum(cls, constant: ConstantSum, is_inferred: bool = True) -> "Rule":
        def excess(columns: Columns) -> np.ndarray:
            added, subtracted = (
                [columns[name] for name in own] for own in (constant.added, constant.subtracted)
            )
            return np.asarray(sum(added) - sum(subtracted) - constant.total)

        return cls(str(constant), constant.added + constant.subtracted, "=", excess, is_inferred)


def parse_rules(texts: Iterable[str] | str | None, names: Sequence[str]) -> list[Rule]:
    """Read rules about the named columns. A chain such as "10 <= A + B <= 60" gives two."""
    texts = [texts] if isinstance(texts, str) else texts or ()
    return [rule for text in texts for rule in _Parser(text, names).rules()]


def with_sums(rules: Sequence[Rule], sums: Iterable[ConstantSum]) -> list[Rule]:
    """The rules and the constant sums. A rule on the very same inputs takes a sum's place."""
    ruled = [set(rule.names) for rule in rules if rule.sign == "="]
    return [*rules, *(rule for rule in map(Rule.of_sum, sums) if set(rule.names) not in ruled)]


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_SPELLINGS)


class _Parser:
    """Recursive descent. A name is matched whole, so it may hold spaces, brackets and signs."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        if not isinstance(text, str) or len(text) > MAX_LENGTH:
            raise ValueError(
                Message(
                    'A rule is text of up to {limit:,} characters, such as "A + B <= 60".', limit=MAX_LENGTH
                )
            )
        self.text, self.rest, self.depth = text.strip(), _folded(text).strip(), 0
        self.names = {_folded(name): name for name in names}
        self.used: list[str] = []

    def rules(self) -> list[Rule]:
        left, found = self._sum(), []
        while sign := self._take(*_COMPARISONS):
            right = self._sum()
            low, high = (right, left) if ">" in sign else (left, right)
            found.append((sign.replace(">", "<"), partial(_combine, low, [(np.subtract, high)])))
            left = right
        if self.rest:
            self._fail(
                Message(
                    "{rest!r} is not expected. A rule has names, numbers, + - * / ^ and brackets",
                    rest=self.rest,
                )
            )
        if not found:
            self._fail(Message("it needs one of <=, >= and ="))
        if not self.used:
            self._fail(Message("it names no column"))
        return [Rule(self.text, tuple(dict.fromkeys(self.used)), sign, excess) for sign, excess in found]

    def _sum(self) -> Expression:
        return self._chain(lambda: self._chain(self._signed, "*", "/"), "+", "-")

    def _chain(self, operand: Callable[[], Expression], *symbols: str) -> Expression:
        first, steps = operand(), []
        while symbol := self._take(*symbols):
            steps.append((_OPERATIONS[symbol], operand()))
        return partial(_combine, first, steps) if steps else first

    def _signed(self) -> Expression:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self._fail(Message("it is nested more than {limit} deep", limit=MAX_DEPTH))
        if not self._name_ahead() and (symbol := self._take("+", "-")):
            value: Expression = partial(_combine, _constant(0), [(_OPERATIONS[symbol], self._signed())])
        else:
            value = self._atom()
            if self._take("^"):
                value = partial(_combine, value, [(np.power, self._signed())])
        self.depth -= 1
        return value

    def _atom(self) -> Expression:
        if ahead := self._name_ahead():
            name, length = ahead
            self._skip(length)
            self.used.append(name)
            return lambda columns: columns[name]
        if number := _NUMBER.match(self.rest.lower()):
            self._skip(number.end())
            value = _constant(float(number[0]) / (100 if self._take("%") else 1))
            return partial(_combine, value, [(np.multiply, self._signed())]) if self._name_ahead() else value
        if self._take("("):
            inner = self._sum()
            return inner if self._take(")") else self._fail(Message("a bracket is not closed"))
        if word := _SYMBOL.split(self.rest)[0].strip():
            self._fail(
                Message(
                    "there is no column {name!r}. Choose from {names}",
                    name=word,
                    names=listed(list(self.names.values()), 30),
                )
            )
        if self.rest:
            self._fail(Message("a name or a number is missing before {rest!r}", rest=self.rest))
        return self._fail(Message("a name or a number is missing at the end"))

    def _name_ahead(self) -> tuple[str, int] | None:
        """The longest name that the rest begins with, and its length. A number is a name only in quotes."""
        if quoted := _QUOTED.match(self.rest):
            options = {quoted[2]: quoted.end()}
        else:
            ends = [symbol.start() for symbol in _SYMBOL.finditer(self.rest[:200])] + [len(self.rest)]
            options = {self.rest[:end].strip(): end for end in ends[::-1]}
            options = {text: end for text, end in options.items() if not _NUMBER.fullmatch(text or "0")}
        for text, end in options.items():
            if found := match_names([text], list(self.names)):
                return self.names[found[text]], end
        return None

    def _take(self, *symbols: str) -> str:
        if (match := _SYMBOL.match(self.rest)) and (symbol := _SYNONYMS.get(match[0], match[0])) in symbols:
            self._skip(match.end())
            return symbol
        return ""

    def _skip(self, length: int) -> None:
        self.rest = self.rest[length:].lstrip()

    def _fail(self, problem: str) -> NoReturn:
        raise ValueError(
            Message("The rule {rule!r} cannot be read: {problem}.", rule=self.text, problem=problem)
        )


def _constant(value: float) -> Expression:
    return lambda _: np.array(float(value))


def _combine(first: Expression, steps: Sequence[tuple[np.ufunc, Expression]], columns: Columns) -> np.ndarray:
    with np.errstate(all="ignore"):  # where a rule has no value, it is not met
        return reduce(lambda value, step: step[0](value, step[1](columns)), steps, first(columns))
