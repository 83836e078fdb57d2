"""From R's answers to a report."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyrtree.r.checks.check import Check
from pyrtree.r.process import Answer
from pyrtree.r.quantities import DIFFERS, INCONCLUSIVE, UNSTABLE, Finding
from pyrtree.r.report import Report, Status


def find(check: Check, answer: Answer, self_test: Callable[[], Answer | None]) -> list[Finding]:
    names = [quantity.name for quantity in check.quantities]
    if check.own_code and answer.values.keys() != set(names):
        raise ValueError(f"R returned {list(answer.values)}, and Python {names}. They must match.")
    # A recording has no answer for a quantity that was added after it was made.
    findings = [each.compare(answer.values.get(each.name, np.nan)) for each in check.quantities]
    differs = any(finding.verdict == DIFFERS for finding in findings)
    if check.self_test and differs and (retest := self_test()):
        for index, quantity in enumerate(check.quantities):
            if findings[index].verdict == DIFFERS:
                is_unstable, theirs = retest.values[quantity.name] > 0, answer.values[quantity.name]
                stable = np.nan if is_unstable.all() else np.where(is_unstable, np.nan, theirs)
                is_excused = is_unstable.any() and quantity.compare(stable).verdict != DIFFERS
                if is_excused or findings[0].verdict == UNSTABLE:  # the rest follow from the first
                    findings[index] = replace(findings[index], verdict=UNSTABLE)
    return findings


def judge(name: str, check: Check, answer: Answer, findings: list[Finding]) -> Report:
    # A quantity with no entries, such as the scores of a tree with no split, proves nothing.
    compared = [
        (quantity, finding)
        for quantity, finding in zip(check.quantities, findings, strict=True)
        if finding.compared or finding.not_compared or finding.verdict == DIFFERS
    ]
    differing = [f.quantity for _, f in compared if f.verdict == DIFFERS]
    doubtful = [
        f.quantity
        for q, f in compared
        if f.verdict in (INCONCLUSIVE, UNSTABLE) or (q.decides_predictions and f.not_compared)
    ]

    unchecked = (*check.unchecked, *(answer.values.get("unchecked") or ()))
    status: Status
    if differing:
        status, reason = "failed", f"R disagrees on: {', '.join(differing)}."
        reason += f" Known cause: {check.known_cause}" if check.known_cause else ""
    elif not any(finding.compared for finding in findings):
        status, reason = "failed", "R gave no numbers."
    elif check.shortfall:
        status, reason = "partial", f"All that R checked agrees. {check.shortfall}"
    elif doubtful:
        status = "partial"
        reason = f"All that R checked agrees, but it could not confirm: {', '.join(doubtful)}."
    elif unchecked:
        status, reason = "passed", "R reproduces the predictions, and all else that it checked."
    else:
        status, reason = "passed", "R reproduces the model and its predictions."
    return Report(
        name,
        status,
        reason,
        findings=tuple(finding for _, finding in compared),
        unchecked=unchecked,
        versions=answer.versions,
        warnings=tuple(answer.warnings),
        r_code=check.code,
        _call=(check.entry, check.arguments),
    )
