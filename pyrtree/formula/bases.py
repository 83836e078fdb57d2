"""R's polynomial and spline bases. Each `learn_` gives the arguments that fix one for new data."""

from typing import Any

import numpy as np
from scipy.interpolate import BSpline

from pyrtree.arrays import Floats


def _present(x: Floats) -> Floats:
    present = x[~np.isnan(x)]
    if x.ndim != 1 or not present.size or np.isinf(present).any():
        raise ValueError("it needs one column of finite numbers")
    return present


def _whole(number: Any, what: str) -> int:
    if np.ndim(number) or not number >= 1 or number % 1:
        raise ValueError(f"{what} must be one positive whole number")
    return int(number)


def learn_poly(x: Floats, degree: float = 1, raw: bool = False) -> dict[str, Any]:
    """The three-term recurrence of the polynomials that are orthogonal on these values."""
    x, degree = _present(x), _whole(degree, "degree")
    if raw:
        return {"degree": degree, "raw": True}
    if degree >= len(np.unique(x[:1000])) and degree >= len(np.unique(x)):
        raise ValueError("degree must be less than the number of distinct values")
    centred, alpha, norm2 = x - x.mean(), [], [1.0, float(len(x))]
    before, current = np.zeros(len(x)), np.ones(len(x))
    for _ in range(degree):
        shift = centred @ np.square(current) / norm2[-1]
        before, current = current, (centred - shift) * current - norm2[-1] / norm2[-2] * before
        alpha.append(shift + x.mean())
        norm2.append(current @ current)
    return {"degree": degree, "coefs": {"alpha": tuple(alpha), "norm2": tuple(norm2)}}


def poly(x: Floats, degree: int, raw: bool = False, coefs: Any = None) -> Floats:
    if raw:
        return x[:, None] ** np.arange(1, degree + 1)
    columns, norm2 = [np.zeros(len(x)), np.ones(len(x))], coefs["norm2"]
    for k, alpha in enumerate(coefs["alpha"]):
        columns.append((x - alpha) * columns[-1] - norm2[k + 1] / norm2[k] * columns[-2])
    return np.array(columns[2:]).T / np.sqrt(norm2[2:])


def _knots(x: Floats, df: Any, without_knots: int, knots: Any, boundary: Any) -> dict[str, Any]:
    x = _present(x)
    low, high = (x.min(), x.max()) if boundary is None else sorted(boundary)
    if knots is None:
        n_knots = 0 if df is None else _whole(df, "df") - without_knots
        if n_knots < 0:
            raise ValueError(f"df must be at least {without_knots}")
        knots = np.quantile(x[(low <= x) & (x <= high)], np.linspace(0, 1, n_knots + 2)[1:-1])
    knots = np.sort(np.atleast_1d(knots))
    if not (low < high and (low < knots).all() and (knots < high).all()):
        raise ValueError("the knots must lie inside the range of the values; try a lower df")
    return {"knots": tuple(knots), "Boundary_knots": (low, high)}


def learn_bs(
    x: Floats,
    df: Any = None,
    knots: Any = None,
    degree: float = 3,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> dict[str, Any]:
    degree, intercept = _whole(degree, "degree"), bool(intercept)
    found = _knots(x, df, degree + intercept, knots, Boundary_knots)
    return {**found, "degree": degree, "intercept": intercept}


def learn_ns(
    x: Floats,
    df: Any = None,
    knots: Any = None,
    intercept: bool = False,
    Boundary_knots: Any = None,
) -> dict[str, Any]:
    found = _knots(x, df, 1 + bool(intercept), knots, Boundary_knots)
    return {**found, "intercept": bool(intercept)}


def _b_splines(knots: Any, boundary: Any, degree: int, intercept: bool) -> BSpline:
    low, high = boundary
    all_knots = np.concatenate([[low] * (degree + 1), knots, [high] * (degree + 1)])
    return BSpline(all_knots, np.eye(len(knots) + degree + 1)[:, (not intercept) :], degree)


def bs(x: Floats, knots: Any, Boundary_knots: Any, degree: int, intercept: bool) -> Floats:
    """Beyond the boundary, the last polynomial piece goes on."""
    return _b_splines(knots, Boundary_knots, degree, intercept)(x)


def ns(x: Floats, knots: Any, Boundary_knots: Any, intercept: bool) -> Floats:
    """The cubic splines with no curvature at the boundary. Beyond it they are straight."""
    splines, inside = _b_splines(knots, Boundary_knots, 3, intercept), x.clip(*Boundary_knots)
    axes, _ = np.linalg.qr(splines(Boundary_knots, nu=2).T, mode="complete")
    return (splines(inside) + (x - inside)[:, None] * splines(inside, nu=1)) @ axes[:, 2:]


def learn_scale(x: Floats, center: Any = True, scale: Any = True) -> dict[str, Any]:
    x = _present(x)
    if center is True or center is False:
        center = x.mean() * center
    if scale is True or scale is False:
        scale = np.sqrt(np.square(x - center).sum() / max(len(x) - 1, 1)) if scale else 1
    if np.ndim(center) or np.ndim(scale) or not scale > 0:
        raise ValueError("it needs values that vary, one center and one positive scale")
    return {"center": float(center), "scale": float(scale)}


def scale(x: Floats, center: float, scale: float) -> Floats:
    return (x - center) / scale
