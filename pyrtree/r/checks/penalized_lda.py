"""PenalizedLDA and PenalizedLDACV against penalizedLDA."""

from dataclasses import replace
from functools import partial

import numpy as np

from pyrtree.discriminant.penalized_cv import PenalizedLDACV
from pyrtree.discriminant.penalized_lda import PenalizedDiscriminant
from pyrtree.messages import listed
from pyrtree.r.checks.check import TOLERANCE, Case, Check, tolerance_for
from pyrtree.r.quantities import Quantity, magnitude


def check_penalized_lda(model: PenalizedDiscriminant, case: Case) -> Check:
    # R gets the columns that vary.
    spans = np.ptp(case.matrix, axis=0)
    varies = (model.scale_ > 0) | (spans > 1e-13 * np.abs(case.matrix[0]))
    columns = np.flatnonzero(varies)
    unchecked = ["The probabilities and their temperature: penalizedLDA gives only labels."]
    if not varies.all():
        constant = listed(map(model.design_.name, np.flatnonzero(~varies)))
        unchecked.append(f"The constant columns, which R refuses and was not given: {constant}.")

    tolerance = tolerance_for(case.matrix, case.codes)
    scale, scores = model.scale_[columns], np.asarray(model.transform(case.X_test))
    objectives = np.array([steps[-1] for steps in model.objectives_])
    # R has no value only for a direction in which the classes do not differ.
    by_direction = partial(Quantity, decides_predictions=False)
    quantities = [
        Quantity("scale", scale, tolerance, unit=scale),
        by_direction("scalings", model.scalings_[columns], tolerance, up_to_sign=True),
        by_direction("updates", model.n_iter_),
        by_direction("objectives", objectives, tolerance, magnitude(objectives)),
        by_direction("scores", scores, tolerance, magnitude(scores, axis=1), up_to_sign=True),
        case.labels(model),
    ]
    arguments = {
        **case.arguments(columns),
        "lambda": model.alpha_ if getattr(model, "alpha", None) is None else model.alpha,
        "K": model.n_components_,
        "lambda2": model.fused_alpha or None,
        "chrom": model.blocks_[columns] + 1 if model.fused_alpha else None,
    }
    entry = "reference_penalized_lda"
    check = Check("penalizedLDA.R", entry, ["penalizedLDA"], arguments, quantities, unchecked)
    return _with_tuning(check, model) if isinstance(model, PenalizedLDACV) else check


def _with_tuning(check: Check, model: PenalizedLDACV) -> Check:
    everything = np.arange(model.n_samples_fit_)
    if not model.cv_splits_ or not all(
        np.array_equal(np.sort(np.concatenate(split)), everything) for split in model.cv_splits_
    ):
        note = "The tuning: PenalizedLDA.cv can only train each fold on all the other rows."
        return replace(check, unchecked=[*check.unchecked, note])
    results = model.cv_results_.copy()
    is_chosen = results["n_components"] == model.n_components_
    results.loc[is_chosen, ["errors", "nonzero"]] = np.transpose(
        [model.cv_errors_, model.cv_nonzero_]
    )
    tuning = {
        "cv_errors": results["errors"],
        "cv_nonzero": results["nonzero"],
        "alpha": model.alpha_,
        "n_components": model.n_components_,
    }
    quantities = [
        Quantity(name, ours, TOLERANCE, decides_predictions=False) for name, ours in tuning.items()
    ]
    arguments = {
        "lambdas": model.alphas_,
        "Ks": results["n_components"].unique(),
        "folds": [held_out + 1 for _, held_out in model.cv_splits_],
    }
    return replace(
        check,
        entry="reference_penalized_lda_cv",
        arguments=check.arguments | arguments,
        quantities=quantities + check.quantities,
        unchecked=[*check.unchecked, "alpha_1se_: R's rule for it is not the usual one."],
    )
