"""Evaluating an R expression on a data frame."""

import inspect
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce, wraps
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.formula import bases, values
from pyrtree.formula.syntax import BUILT_IN, Call, Constant, Expression, Name, label
from pyrtree.formula.values import logical, numbers, positions


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    """R makes NaN of log(-1), and drops the row. Here that is an error."""

    def apply(*vectors: Any) -> Any:
        given = [numbers(each) for each in vectors]
        is_recycled = any(isinstance(each, tuple) for each in vectors)
        if is_recycled or len({each.ndim for each in given} - {0}) > 1:
            raise ValueError("its arguments differ in shape")
        with np.errstate(all="ignore"):
            result = function(*given)
        is_new = np.isnan(result) & ~reduce(np.logical_or, map(np.isnan, given))
        if is_new.any():
            raise ValueError(f"it is undefined at position {np.atleast_1d(is_new).nonzero()[0][0]}")
        return result if np.ndim(result) else float(result)

    return apply


def _unary(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: _numeric(function)(x)


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return wraps(function)(lambda x, /, *rest, **named: function(numbers(x), *rest, **named))


def _round(x: Any, digits: float = 0) -> Any:
    if digits > 0:  # R and NumPy differ on which way 0.15 goes
        raise ValueError("it takes no decimal places; write round(10 * x) / 10")
    return np.round(numbers(x), int(digits))


_ELEMENTWISE = {
    name: _unary(getattr(np, name))
    for name in "sqrt exp expm1 log2 log10 log1p abs sign floor sin cos tan".split()  # noqa: SIM905
}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **_ELEMENTWISE,
    **{sign: values.comparison(getattr(operator, name)) for sign, name in _COMPARISONS.items()},
    "(": lambda x: x,
    "I": lambda x: x,
    "c": lambda *parts: tuple(v for p in parts for v in (p if isinstance(p, tuple) else [p])),
    ":": lambda a, b: tuple((a + np.sign(b - a) * np.arange(int(abs(b - a)) + 1)).tolist()),
    "+": _numeric(lambda a, b=0: a + b),
    "-": _numeric(lambda a, b=None: -a if b is None else a - b),
    "*": _numeric(np.multiply),
    "/": _numeric(np.divide),
    "^": _numeric(np.power),
    "%%": _numeric(np.mod),
    "%/%": _numeric(np.floor_divide),
    "!": lambda x: ~logical(x),
    "&": lambda a, b: logical(a) & logical(b),
    "|": lambda a, b: logical(a) | logical(b),
    "%in%": lambda x, table: logical(positions(x, table) >= 0),
    "log": lambda x, base=math.e: _numeric(lambda x, base: np.log(x) / np.log(base))(x, base),
    "round": _round,
    "ceiling": _unary(np.ceil),
    "pmin": _numeric(lambda *parts: reduce(np.minimum, parts)),
    "pmax": _numeric(lambda *parts: reduce(np.maximum, parts)),
    "is.na": lambda x: logical(pd.isna(x)),
    "ifelse": values.ifelse,
    "as.numeric": values.as_numeric,
    "match": values.match,
    "as.factor": values.as_factor,
    "factor": values.factor,
    "ordered": partial(values.factor, ordered=True),
    "relevel": values.relevel,
    "cut": values.cut,
    **{
        basis.__name__: _of_numbers(basis)
        for basis in (bases.poly, bases.bs, bases.ns, bases.scale)
    },
}
_LEARNERS = {
    "poly": _of_numbers(bases.learn_poly),
    "bs": _of_numbers(bases.learn_bs),
    "ns": _of_numbers(bases.learn_ns),
    "scale": _of_numbers(bases.learn_scale),
}
FUNCTION_NAMES = sorted((name for name in _FUNCTIONS if name[0].isalpha()), key=str.lower)


def evaluate(node: Expression, data: pd.DataFrame) -> Any:
    """The value of an expression that `learn` gave."""
    if isinstance(node, Constant):
        return node.value
    if isinstance(node, Name):
        return values.from_column(data[node.text], checks_text=False)
    arguments = [evaluate(each, data) for each in node.arguments]
    keywords = {keyword: evaluate(each, data) for keyword, each in node.keywords}
    with _explained(Call(node.function, node.arguments)):  # without its knots
        return _call(_FUNCTIONS[node.function], arguments, keywords)


def learn(node: Expression, data: pd.DataFrame) -> tuple[Any, Expression]:
    """The value; and an expression that holds all it learnt from the data, such as knots."""
    if isinstance(node, Name) and node.text not in data:
        node = Constant(BUILT_IN[node.text])
    if isinstance(node, Constant):
        return node.value, node
    if isinstance(node, Name):
        return values.from_column(data[node.text], checks_text=True), node
    if node.function not in _FUNCTIONS:
        raise ValueError(
            f"A formula cannot call {node.function}. Add the column to the data instead, or use "
            f"arithmetic, comparisons or one of {', '.join(FUNCTION_NAMES)}."
        )
    given = [learn(each, data) for each in node.arguments]
    named = {keyword: learn(each, data) for keyword, each in node.keywords}
    arguments, parts = [value for value, _ in given], tuple(part for _, part in given)
    keywords = {keyword: value for keyword, (value, _) in named.items()}
    call = Call(
        node.function, parts, tuple((keyword, part) for keyword, (_, part) in named.items())
    )
    with _explained(node):
        if (
            node.function == "as.numeric"
            and arguments
            and _is_text(node.arguments[0], arguments[0], data)
        ):
            raise ValueError("it got text. Make numbers of the column, or put it in factor()")
        if node.function in _LEARNERS:
            keywords, arguments = (
                _call(_LEARNERS[node.function], arguments, keywords),
                arguments[:1],
            )
            learnt = ((name.replace("_", "."), Constant(value)) for name, value in keywords.items())
            call = Call(node.function, parts[:1], tuple(learnt))
        value = _call(_FUNCTIONS[node.function], arguments, keywords)
    return value, _with_levels(call, arguments, value)


@contextmanager
def _explained(call: Call) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot compute {label(call)}: {error}.") from error


def _is_text(node: Expression, value: Any, data: pd.DataFrame) -> bool:
    """R would read the digits of text, and count the levels of a factor."""
    if not isinstance(value, pd.Categorical):
        return False
    if isinstance(node, Name):
        return not isinstance(data[node.text].dtype, pd.CategoricalDtype)
    return isinstance(node, Call) and node.function in ("(", "I", "ifelse")


def _call(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        return function(*arguments, **{k.replace(".", "_"): v for k, v in keywords.items()})
    except TypeError as error:
        names = ", ".join(name.replace("_", ".") for name in inspect.signature(function).parameters)
        raise ValueError(f"it supports only the arguments ({names})") from error


def _with_levels(call: Call, arguments: list[Any], result: Any) -> Expression:
    """Fix the levels wherever a result depends on their order, which new rows may not show."""
    if not arguments:
        return call
    function, first, keywords = call.function, call.arguments[0], dict(call.keywords)
    if function == "relevel":
        return first  # once fitted, levels are matched by name
    if function == "cut" and len(arguments) < 3 and "labels" not in keywords:
        return replace(call, keywords=(*call.keywords, ("labels", Constant((*result.categories,)))))
    if function == "as.numeric" and isinstance(arguments[0], pd.Categorical):
        return Call("match", (first, Constant(tuple(arguments[0].categories))))
    if function in ("factor", "ordered") and len(arguments) == 1 and "levels" not in keywords:
        levels = Constant(tuple(values.factor(arguments[0]).categories))
        return replace(call, arguments=(first, levels)) if "labels" in keywords else call
    if function in ("<", "<=", ">", ">="):
        sides = [
            Call("ordered", (side, Constant(tuple(value.categories))))
            if isinstance(value, pd.Categorical)
            else side
            for side, value in zip(call.arguments, arguments, strict=True)
        ]
        return replace(call, arguments=tuple(sides))
    return call
