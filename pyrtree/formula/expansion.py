"""From a formula to its response and its terms, in R's order."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from pyrtree.formula.syntax import (
    BUILT_IN,
    Call,
    Constant,
    Expression,
    Name,
    label,
    names_in,
    parse,
)
from pyrtree.messages import listed

_OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}


@dataclass(frozen=True)
class Expansion:
    variables: list[Expression]  # in order of appearance
    terms: list[tuple[int, ...]]  # main effects first; each lists its variables in order


def sides(formula: str) -> tuple[Expression | None, Expression]:
    """The response, if there is one, and the right-hand side."""
    whole = parse(formula)
    if not isinstance(whole, Call) or whole.function != "~":
        raise ValueError(f"A formula looks like 'class ~ x + z', and {formula!r} has no ~.")
    return whole.arguments[0] if len(whole.arguments) == 2 else None, whole.arguments[-1]


def check_names(expressions: Collection[Expression], columns: Collection[str]) -> None:
    names = dict.fromkeys(name for each in expressions for name in names_in(each))
    check_columns([name for name in names if name not in BUILT_IN], columns)


def check_columns(names: Collection[str], columns: Collection[str]) -> None:
    if unknown := [name for name in names if name not in columns]:
        similar = get_close_matches(unknown[0], list(columns), n=1)
        hint = f"Did you mean {similar[0]!r}?" if similar else f"It has {listed(columns, 10)}."
        raise ValueError(f"The formula uses {listed(unknown)}, which the data lacks. {hint}")


def expand(formula: str, columns: Collection[str]) -> Expansion:
    response, right = sides(formula)
    in_response = set(names_in(response)) if response else set()
    skeleton = _Skeleton([name for name in columns if name not in in_response])
    text = skeleton.of(right)
    variables = list(skeleton.numbers)
    check_names(variables, columns)
    numbered = _numbered_terms(text, tuple(skeleton.in_dot))
    # As in R, the response is no predictor of itself.
    terms = [term for term in numbered if [variables[k] for k in term] != [response]]
    if not terms:
        raise ValueError(f"The formula {formula!r} has no predictors.")
    if any(variables[k] == response for term in terms for k in term):
        raise ValueError("The response cannot be part of an interaction.")
    return Expansion(variables, terms)


@lru_cache(16)  # each fold of a cross-validation asks again
def _numbered_terms(skeleton: str, in_dot: tuple[str, ...]) -> list[tuple[int, ...]]:
    from formulaic import Formula  # slow to import
    from formulaic.errors import FormulaicError

    try:
        terms = list(Formula(skeleton, _context={"__formulaic_variables_available__": in_dot}))
    except FormulaicError as error:
        raise ValueError("The formula's terms cannot be expanded. Check its operators.") from error
    if not any(term.degree == 0 for term in terms):
        raise ValueError("Every model here has an intercept, so a formula cannot have - 1 or + 0.")
    return [tuple(sorted(int(factor.expr[1:]) for factor in term.factors)) for term in terms[1:]]


class _Skeleton:
    """Writes the right-hand side for formulaic, with v0, v1, ... in place of R's variables."""

    def __init__(self, unused_columns: list[str]) -> None:
        self.unused_columns = unused_columns
        self.numbers: dict[Expression, int] = {}
        self.in_dot: list[str] = []

    def of(self, node: Expression) -> str:
        tails = []  # a long sum is deep on its left, too deep for recursion
        while isinstance(node, Call) and node.function in "+-" and len(node.arguments) == 2:
            tails.append(node)
            node = node.arguments[0]
        first = self._of_part(node)
        return first + "".join(f" {t.function} {self.of(t.arguments[1])}" for t in tails[::-1])

    def _of_part(self, node: Expression) -> str:
        if node == Name("."):
            self.in_dot = [self._variable(Name(name)) for name in self.unused_columns]
            return "(.)"
        if isinstance(node, Constant):
            if not isinstance(node.value, float) or node.value not in (0, 1):
                raise ValueError(f"{label(node)} is no term. Put arithmetic inside I().")
            return label(node)
        if isinstance(node, Name) or node.function not in {*_OPERATORS, "(", "|", "~"}:
            return self._variable(node)
        if node.function in "|~":
            raise ValueError(f"A formula's right-hand side cannot have {node.function}.")
        if len(node.arguments) == 1:
            inner = self.of(node.arguments[0])
            return f"({inner})" if node.function == "(" else node.function + inner
        left, right = node.arguments
        if node.function == "^":
            if not isinstance(right, Constant) or not label(right).isdecimal() or right.value < 1:
                raise ValueError("In a formula, ^ gives the order of interactions. Use I(x^0.5).")
            return f"{self.of(left)}**{label(right)}"
        if any(isinstance(side, Constant) for side in node.arguments):
            raise ValueError(f"{label(node)} is no term. Put arithmetic inside I().")
        if node.function == "%in%":
            if isinstance(right, Call) and right.function == "(":
                raise ValueError("%in% takes one variable on its right. Use : or / instead.")
            return f"({self.of(left)}):({self.of(right)})"
        return f"{self.of(left)} {node.function} {self.of(right)}"

    def _variable(self, node: Expression) -> str:
        return f"v{self.numbers.setdefault(node, len(self.numbers))}"
