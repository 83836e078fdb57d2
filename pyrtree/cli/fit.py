"""`pyrtree fit`."""

import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyrtree.cli.setting_up import new_data, training_data, unfitted_model
from pyrtree.display.summary import summary
from pyrtree.evaluation.splits import evaluate
from pyrtree.files.writing import as_csv
from pyrtree.formula.classifier import FormulaClassifier
from pyrtree.r.export.source import export_r


def run(options: Namespace) -> int:
    """No file is written unless all of them can be made."""
    if options.output and not options.predict:
        raise ValueError("--output is for predictions, so it needs --predict.")
    if options.folds < 0 or options.folds == 1:
        raise ValueError("--folds must be 2 or more, or 0 for none.")
    _check_targets([path for path in (options.output, options.export_r) if path], options)
    data = training_data(options)
    new = new_data(options.predict, data, options) if options.predict else None
    if options.model == "forest":
        options.set = ["oob_score=True", "oob_importance=True", *options.set]
    model = unfitted_model(options, data).fit(data)

    files: list[tuple[Path, bytes]] = []
    predictions = "" if new is None else as_csv(_predictions(model, new))
    if options.output:
        files.append((options.output, predictions.encode()))
    if options.export_r:
        files.append((options.export_r, export_r(model).encode()))
    if options.plots:
        files += [(options.plots / f"{name}.png", image) for name, image in _plots(model, data)]
    _check_targets([path for path, _ in files], options)
    for path, content in files:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    print(summary(model), flush=True)
    if options.folds:
        print(f"\n{_cross_validated(model, data, options)}")
    if predictions and not options.output:
        print(f"\nPredictions:\n{predictions}", end="")
    if files:
        print(f"\nWrote {', '.join(str(path) for path, _ in files)}")
    return 0


def _check_targets(paths: list[Path], options: Namespace) -> None:
    inputs = [path for path in (options.data, options.predict, options.groups) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("Two results would go to the same file. Give each its own.")
    for path in filter(Path.exists, paths):
        if path.is_dir() or any(each.exists() and path.samefile(each) for each in inputs):
            raise ValueError(f"{path} is a folder or an input. Give another name.")
        if not options.force:
            raise ValueError(f"{path} exists. Give another name, or --force to replace it.")


def _predictions(model: FormulaClassifier, new: pd.DataFrame) -> pd.DataFrame:
    has_names = not isinstance(new.index, pd.RangeIndex)
    shares = model.predict_proba(new).T
    return pd.DataFrame(
        {
            "row": np.asarray(new.index) if has_names else np.arange(1, len(new) + 1),
            "predicted": model.predict(new),
            **{f"p[{label}]": each for label, each in zip(model.classes_, shares, strict=True)},
        }
    )


def _cross_validated(model: FormulaClassifier, data: pd.DataFrame, options: Namespace) -> str:
    """The whole fit is repeated in each fold, with its knots and its tuning."""
    if "oob_importance" in model.model.get_params():
        model.model.set_params(oob_score=False, oob_importance=False)
    try:
        with warnings.catch_warnings(action="ignore"):  # the fit to all the rows has given them
            errors = evaluate(
                {options.model: model},
                data,
                model.response(data),
                cv=options.folds,
                random_state=options.seed,
            )
    except ValueError as error:
        return f"No cross-validated error: {error}"
    by_part = errors.set_index(["part", "scope"])
    table = by_part.loc["test", ["error", "standard_error"]].rename_axis(None)
    table = table.assign(training_error=by_part.loc["training", "error"])
    heading = f"Error in {options.folds}-fold cross-validation (seed {options.seed})"
    return f"{heading}:\n{table.to_string(float_format='{:.3f}'.format)}"


def _plots(model: FormulaClassifier, data: pd.DataFrame) -> Iterator[tuple[str, bytes]]:
    from pyrtree import plot
    from pyrtree.plot.canvas import NothingToPlotError, as_png, draw_off_screen

    draw_off_screen()
    for name in sorted({*plot.__all__} - {"comparison"}):
        with suppress(NothingToPlotError):
            drawn: Any = getattr(plot, name)(model, *[data] * (name == "scores"))
            yield name, as_png(np.ravel(drawn)[0].figure)
