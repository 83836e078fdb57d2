"""The frozen record of how a formula makes a model's columns from a data frame."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.arrays import Floats
from pyrtree.formula import bases, functions, values
from pyrtree.formula.expansion import check_columns, expand
from pyrtree.formula.syntax import Expression, Name, label, names_in
from pyrtree.inputs.design import check_dummies


@dataclass(frozen=True)
class Coding:
    """How a factor becomes numbers."""

    levels: tuple[Any, ...]
    matrix: Floats  # levels × columns

    @classmethod
    def of(cls, factor: Any, uses_contrasts: bool) -> tuple["Coding", list[str]]:
        """R's default coding, and what each of its columns adds to the factor's name."""
        found = values.factor(factor)
        levels = (False, True) if factor.dtype == "boolean" else tuple(found.categories)
        if len(levels) < 2:
            raise ValueError("a factor needs two levels or more")
        if uses_contrasts and found.ordered:
            scores = np.arange(float(len(levels)))
            matrix = bases.poly(scores, **bases.learn_poly(scores, len(levels) - 1))
            names = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, len(levels)))]
            return cls(levels, matrix), names[: len(levels) - 1]
        names = [f"[{level}]" for level in levels[uses_contrasts:]]
        return cls(levels, np.eye(len(levels))[:, uses_contrasts:]), names

    def __call__(self, factor: Any) -> Floats:
        places = np.nan_to_num(values.match(factor, self.levels)).astype(np.intp)
        return np.vstack([np.full(self.matrix.shape[1], np.nan), self.matrix])[places]


@dataclass(frozen=True)
class Term:
    label: str
    variables: tuple[Expression, ...]  # with all that they learnt
    codings: tuple[Coding | None, ...]
    columns: tuple[str, ...]
    is_passed_on: bool = False  # a lone column or factor, which the model reads by its own rules

    @property
    def is_plain(self) -> bool:
        return self.is_passed_on and self.variables == (Name(self.label),)

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.variables for name in names_in(each)))

    def values(self, variables: list[Any], n_rows: int) -> dict[str, Any]:
        """By column. The first variable's columns vary fastest."""
        if self.is_passed_on:
            return {self.label: variables[0]}
        product = np.ones((1, n_rows))
        for value, coding in zip(variables, self.codings, strict=True):
            try:
                part = coding(value) if coding else values.numbers(value).reshape(n_rows, -1)
            except ValueError as error:
                raise ValueError(f"Cannot compute {self.label}: {error}.") from error
            product = (part.T[:, None] * product).reshape(-1, n_rows)
        return dict(zip(self.columns, product, strict=True))


@dataclass(frozen=True)
class Terms:
    terms: list[Term]

    @classmethod
    def learn(
        cls, formula: str, data: pd.DataFrame, keeps_factors: bool
    ) -> tuple["Terms", pd.DataFrame]:
        """The record, and these rows' columns."""
        expansion = expand(formula, dict.fromkeys(data.columns))
        learnt: dict[int, tuple[Any, Expression]] = {}
        terms = []
        columns: dict[str, Any] = {}
        for position, members in enumerate(expansion.terms):
            variables = [expansion.variables[k] for k in members]
            name = ":".join(map(label, variables))
            if keeps_factors and variables == [Name(name)] and name in data:
                terms.append(Term(name, (*variables,), (None,), (name,), is_passed_on=True))
                continue
            for k in members:
                learnt[k] = learnt.get(k) or functions.learn(expansion.variables[k], data)
            found, frozen = zip(*(learnt[k] for k in members), strict=True)
            if any(isinstance(each, tuple) or np.shape(each)[:1] != (len(data),) for each in found):
                raise ValueError(f"The term {name} does not have one value for each row.")
            if keeps_factors and len(members) == 1 and values.is_factor(found[0]):
                term = Term(name, frozen, (None,), (name,), is_passed_on=True)
            else:
                # A factor loses a column if the rest of its term is already in the model.
                earlier = [set(each) for each in expansion.terms[:position] if len(members) > 1]
                contrasts = [any({*members} - {k} <= e for e in [set(), *earlier]) for k in members]
                widths = [len(v.unique()) if values.is_factor(v) else v[0].size for v in found]
                check_dummies(len(data), math.prod(widths), name)
                term = Term(name, frozen, *_layout(variables, found, contrasts))
            terms.append(term)
            columns |= term.values(list(found), len(data))
        record = cls(terms)
        return record, record._frame(data, columns)

    @cached_property
    def columns(self) -> list[str]:
        return [column for term in self.terms for column in term.columns]

    @cached_property
    def _plain(self) -> list[str]:
        return [term.label for term in self.terms if term.is_plain]

    @cached_property
    def _computed(self) -> list[Term]:
        return [term for term in self.terms if not term.is_plain]

    @cached_property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.inputs))

    def frame(self, data: pd.DataFrame) -> pd.DataFrame:
        check_columns(self.inputs, data.columns)
        columns: dict[str, Any] = {}
        for term in self._computed:
            found = [functions.evaluate(variable, data) for variable in term.variables]
            columns |= term.values(found, len(data))
        return self._frame(data, columns)

    def _frame(self, data: pd.DataFrame, computed: dict[str, Any]) -> pd.DataFrame:
        if not computed:
            return data[self._plain]
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("Two of the formula's columns have the same name. Rename a variable.")
        columns = {
            name: computed[name] if name in computed else data[name] for name in self.columns
        }
        return pd.DataFrame(columns, data.index)


def _layout(
    variables: list[Expression], found: tuple[Any, ...], uses_contrasts: list[bool]
) -> tuple[tuple[Coding | None, ...], tuple[str, ...]]:
    codings, columns = [], [""]
    for variable, value, contrasts in zip(variables, found, uses_contrasts, strict=True):
        coding, endings = None, [""]
        if values.is_factor(value):
            try:
                coding, endings = Coding.of(value, contrasts)
            except ValueError as error:
                raise ValueError(f"Cannot code {label(variable)}: {error}.") from error
        elif value.ndim == 2 and value.shape[1] > 1:
            endings = [str(k + 1) for k in range(value.shape[1])]
        codings.append(coding)
        columns = [f"{first}:{label(variable)}{ending}" for ending in endings for first in columns]
    return tuple(codings), tuple(column[1:] for column in columns)
