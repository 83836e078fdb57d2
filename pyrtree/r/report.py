"""The result of a comparison with R."""

import textwrap
from dataclasses import dataclass, field, fields
from typing import Literal

import pandas as pd

from pyrtree.r.quantities import DIFFERS, NOT_CHECKED, Finding

Status = Literal["passed", "failed", "partial", "skipped"]


@dataclass(frozen=True, repr=False)
class Report:
    """What R made of a model. Only a passed report is true.

    Attributes
    ----------
    status : str
        "passed": R reproduced the model and its predictions. "failed": some quantity differs.
        "partial": all that R could check agrees, but it could not check this model's own
        predictions. "skipped": R checked nothing.
    reason : str
        Why, in a sentence. For a skip, it includes the command that fixes it.
    findings : tuple
        Each quantity's largest difference, tolerance and verdict. See `to_frame`.
    unchecked : tuple of str
        Whatever R could not check. None of it counts as agreement.
    versions : dict
        Of R, the R packages and rpy2.
    warnings : tuple of str
        R's warnings.
    r_code : str
        The R source that was run.
    """

    model: str
    status: Status
    reason: str
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    r_code: str = ""

    def __bool__(self) -> bool:
        return self.status == "passed"

    def to_frame(self) -> pd.DataFrame:
        """One row for each quantity, with the place and both values of its largest difference."""
        columns = [column.name for column in fields(Finding)]
        return pd.DataFrame([vars(finding) for finding in self.findings], columns=columns)

    def __repr__(self) -> str:
        lines = [f"{self.model} against R: {self.status.upper()}", self.reason]
        if self.findings:
            width = max(len(finding.quantity) for finding in self.findings)
            lines += ["", f"{'quantity':<{width}}   values  difference  tolerance  verdict"]
            lines += [f"{f.quantity:<{width}}  {_row(f)}" for f in self.findings]
        for title, notes in (("Not checked:", self.unchecked), ("R warned:", self.warnings)):
            if notes:
                lines += ["", title, *map(_bullet, notes)]
        if self.versions:
            lines += ["", ", ".join(f"{name} {number}" for name, number in self.versions.items())]
        return "\n".join(lines)


def _row(finding: Finding) -> str:
    difference = "-" if finding.verdict == NOT_CHECKED else f"{finding.difference:.2g}"
    verdict = finding.verdict
    if verdict == DIFFERS:
        verdict += f" at {finding.where}"
        if not pd.isna(finding.r):
            verdict += f": {finding.ours:.15g}, and in R {finding.r:.15g}"
    if finding.compared and finding.not_compared:
        verdict += f" ({finding.not_compared} more not checked)"
    return f"{finding.compared:>7}  {difference:>10}  {finding.tolerance:>9.2g}  {verdict}"


def _bullet(note: str) -> str:
    return textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ")
