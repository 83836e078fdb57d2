"""R expressions: reading them, and writing them back."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Constant:
    value: Any  # a number, text, boolean or None; once learnt, also a tuple or dict of those


@dataclass(frozen=True)
class Call:
    """An operator is a function too, and so is a pair of parentheses."""

    function: str
    arguments: tuple["Expression", ...]
    keywords: tuple[tuple[str, "Expression"], ...] = ()


Expression: TypeAlias = Name | Constant | Call

_PLAIN_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    r"""\s*(?:
    (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)L?
    |(?:(?:base|stats|splines)::)?(?P<name>"""
    + _PLAIN_NAME
    + r""")
    |`(?P<quoted>(?:[^`\\]|\\.)+)`
    |(?P<quote>["'])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*)(?P=quote)
    |(?P<symbol>%[^%]*%|[<>=!]=|\*\*|\S))""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"TRUE": True, "FALSE": False, "NULL": None, "NA": float("nan"), "Inf": float("inf")}
BUILT_IN = {"T": True, "F": False, "pi": math.pi}  # unless the data has such a column
_ORDER = ["~", "|", "&", "not", "== != < > <= >=", "+ -", "* /", "%% %/% %in%", ":", "sign", "^"]
_POWER = {symbol: power for power, line in enumerate(_ORDER, start=1) for symbol in line.split()}
_PREFIX = {"~": _POWER["~"], "!": _POWER["not"], "+": _POWER["sign"], "-": _POWER["sign"]}
_TIGHT = {"^", ":", "/", "%%", "%/%"}  # R prints these without spaces


def parse(text: str) -> Expression:
    parser = _Parser(text)
    expression = parser.expression(0)
    if parser.tokens:
        parser.fail()
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, list(_TOKEN.finditer(text))[::-1]

    def fail(self) -> NoReturn:
        if not self.tokens:
            raise ValueError(f"The formula {self.text!r} ends too soon.")
        rest = self.text[self.tokens[-1].start() :].strip()
        raise ValueError(
            f"The formula cannot be read from {rest[:40]!r} on. A name with spaces or signs needs "
            "backticks, as in `body mass`."
        )

    def symbol(self, ahead: int = 0) -> str:
        symbol = self.tokens[-1 - ahead]["symbol"] if len(self.tokens) > ahead else None
        return "^" if symbol == "**" else symbol or ""

    def take(self, symbol: str) -> bool:
        if is_next := self.symbol() == symbol:
            self.tokens.pop()
        return is_next

    def expression(self, least_power: int) -> Expression:
        left = self.operand()
        while (power := _POWER.get(symbol := self.symbol(), 0)) > least_power:
            self.tokens.pop()
            left = Call(symbol, (left, self.expression(power - (symbol == "^"))))
        return left

    def operand(self) -> Expression:
        if (symbol := self.symbol()) in _PREFIX:
            self.tokens.pop()
            return Call(symbol, (self.expression(_PREFIX[symbol]),))
        if self.take("("):
            inner = self.expression(0)
            return Call("(", (inner,)) if self.take(")") else self.fail()
        if symbol or not self.tokens:
            self.fail()
        token = self.tokens.pop()
        if token["number"]:
            return Constant(float(token["number"]))
        if token["quote"]:
            return Constant(_unescaped(token["text"]))
        if token["quoted"]:
            return Name(_unescaped(token["quoted"]))
        if self.take("("):
            return self.call(token["name"])
        name = token["name"]
        return Constant(_CONSTANTS[name]) if name in _CONSTANTS else Name(name)

    def call(self, function: str) -> Call:
        arguments: list[Expression] = []
        keywords: list[tuple[str, Expression]] = []
        while not self.take(")"):
            if (arguments or keywords) and not self.take(","):
                self.fail()
            if self.symbol(ahead=1) == "=" and (keyword := self.tokens[-1]["name"]):
                del self.tokens[-2:]
                keywords.append((keyword, self.expression(0)))
            else:
                arguments.append(self.expression(0))
        return Call(function, tuple(arguments), tuple(keywords))


def _unescaped(text: str) -> str:
    if unknown := [escape for escape in re.findall(r"\\.", text) if escape[1] not in "\\`'\""]:
        raise ValueError(f"A formula cannot hold the escape {unknown[0]}. Write the character.")
    return re.sub(r"\\(.)", r"\1", text)


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Name):
        yield expression.text
    elif isinstance(expression, Call):
        for part in (*expression.arguments, *(value for _, value in expression.keywords)):
            yield from names_in(part)


def label(expression: Expression) -> str:
    """As R prints a term. A name on its own is left as the user's."""
    return expression.text if isinstance(expression, Name) else written(expression, _as_typed)


def _as_typed(leaf: Name | Constant) -> str:
    if isinstance(leaf, Name):
        return leaf.text if re.fullmatch(_PLAIN_NAME, leaf.text) else f"`{leaf.text}`"
    if isinstance(leaf.value, str):
        return f'"{leaf.value}"'
    if isinstance(leaf.value, tuple):
        return written(Call("c", tuple(map(Constant, leaf.value))), _as_typed)
    words = (word for word, value in _CONSTANTS.items() if value is leaf.value)
    return next(words, None) or f"{leaf.value:.15g}"


def written(expression: Expression, leaf: Callable[[Name | Constant], str]) -> str:
    """R source, with names and constants as `leaf` writes them."""
    if not isinstance(expression, Call):
        return leaf(expression)
    function, parts = expression.function, [written(each, leaf) for each in expression.arguments]
    if function == "(":
        return f"({parts[0]})"
    if function in _PREFIX and len(parts) == 1:
        return function + parts[0]
    if function in _POWER and not function.isalpha():
        return (function if function in _TIGHT else f" {function} ").join(parts)
    parts += [f"{keyword} = {written(value, leaf)}" for keyword, value in expression.keywords]
    return f"{function}({', '.join(parts)})"
