"""The report's Tables 6 and 7, published beside reproduced."""

import numpy as np

from pyrtree.datasets import conditional_gaussian_log_densities, make_conditional_gaussian

from .pages import markdown, marked, widening
from .report_published import (
    BAYES_ERRORS,
    COLUMNS,
    EXACT_METHODS,
    EXACT_TOLERANCES,
    KNOWN_MISSES,
    OTHER_TOLERANCE,
    SIZES,
    published,
)


def summarise(results, is_quick):
    """A row for each cell of the tables."""
    by_cell = results.groupby(["setting", "method", "rows", "size"], sort=False)["error"]
    cells = by_cell.agg(ours="mean", standard_error="sem", n_runs="count")
    cells["published"] = np.array([published(*cell) for cell in cells.index], dtype=float)
    cells = cells.reset_index()
    cells["tolerance"] = [_tolerance(cell, is_quick) for cell in cells.itertuples()]
    cells["is_judged"] = cells[["published", "tolerance"]].notna().all(axis=1)
    cells["is_missed"] = (cells["ours"] - cells["published"]).abs() > cells["tolerance"]
    return cells


def _tolerance(cell, is_quick):
    """Only the quick check, with its few runs, makes room for more Monte Carlo error."""
    noise = EXACT_TOLERANCES[cell.rows, cell.size] * (widening(cell.n_runs) if is_quick else 1)
    if cell.method in EXACT_METHODS:
        return noise
    return OTHER_TOLERANCE + (noise if is_quick else 0) if cell.rows == "test" else np.nan


def has_failed(cells, is_quick):
    missed = cells[cells["is_missed"]]
    if is_quick:
        return bool(set(zip(missed["setting"], missed["method"], strict=True)) - KNOWN_MISSES)
    return bool(missed["method"].isin(EXACT_METHODS).any())


def error_table(cells, setting, methods):
    lines = []
    in_setting = cells[cells["setting"] == setting]
    found = {(cell.method, cell.rows, cell.size): cell for cell in in_setting.itertuples()}
    for method in methods:
        row = [found.get((method, *column)) for column in COLUMNS]
        runs = [cell.n_runs for cell in row[: len(SIZES)] if cell]
        counts = ", ".join(map(str, runs if len(set(runs)) > 1 else runs[:1]))
        lines.append([method, counts or "not run", *(_text(cell) if cell else "" for cell in row)])
    return markdown(["Method", "Runs", *(f"{rows.title()}, {n}" for rows, n in COLUMNS)], lines)


def _text(cell):
    theirs = "" if np.isnan(cell.published) else f" ({cell.published})"
    return marked(f"{cell.ours:.1f} ± {cell.standard_error:.2f}{theirs}", cell.is_missed)


def variation_table(variations):
    """`variations` maps a description to its cells, which are all of one size."""
    lines = [
        [label, cells["n_runs"].iloc[0], *map(_text, cells.itertuples())]
        for label, cells in variations.items()
    ]
    heads = [f"{rows}, {setting}" for setting in ("I", "II") for rows in ("Training", "Test")]
    return markdown(["Variation", "Runs", *heads], lines)


def verdict(cells, results):
    judged = cells[cells["is_judged"]]
    is_exact = judged["method"].isin(EXACT_METHODS)
    exact, other = ~judged["is_missed"][is_exact], ~judged["is_missed"][~is_exact]
    minutes = results.query("rows == 'test'")["seconds"].sum() / 60
    return (
        f"Within tolerance are {exact.sum()} of the {len(exact)} cells of the CG, LDA, Naive and "
        f"QDA rows, and {other.sum()} of the {len(other)} test\nerrors of the other rows. "
        f"Fitting and predicting take {minutes:.0f} minutes of processor time."
    )


def bayes_table(n_per_class):
    """The error of the rule that knows the true densities."""
    lines = []
    for setting, theirs in BAYES_ERRORS.items():
        X, y = make_conditional_gaussian(n_per_class, setting=setting, random_state=setting)
        is_wrong = 1 + conditional_gaussian_log_densities(X, setting=setting).argmax(axis=1) != y
        error, standard_error = 100 * is_wrong.mean(), 100 * is_wrong.std() / np.sqrt(len(y))
        lines.append(
            ["I" * setting, f"{len(y):,}", f"{error:.2f} ± {standard_error:.2f} ({theirs})"]
        )
    return markdown(["Setting", "Rows", "Bayes error"], lines)
