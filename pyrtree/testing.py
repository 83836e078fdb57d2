"""For test suites that check a model against R."""

import unittest
from typing import Any

from pyrtree.r.compare import compare_with_r, r_is_required
from pyrtree.r.errors import RMissingError, RUnavailableError
from pyrtree.r.report import Report


def assert_matches_r(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    *,
    allow_partial: bool = False,
    require_r: bool = False,
    **options: Any,
) -> Report:
    """Fail unless R reproduces the model. The other options are those of `compare_with_r`.

    With neither R nor a recording, the test is skipped, under pytest or unittest; it fails if
    `require_r` or ``PYRTREE_REQUIRE_R=1`` is set. It always fails if R is there and gives no
    answer. A partial report fails unless `allow_partial` is set.
    """
    __tracebackhide__ = True  # pytest then points to the caller
    try:
        report = compare_with_r(estimator, X, y, X_test, require_r=True, **options)
    except RUnavailableError as error:
        may_skip = isinstance(error, RMissingError) and not (require_r or r_is_required())
        raise (unittest.SkipTest if may_skip else AssertionError)(str(error)) from None
    if not (report or (allow_partial and report.status == "partial")):
        raise AssertionError(str(report))
    return report
