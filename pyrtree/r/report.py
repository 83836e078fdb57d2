"""The result of a comparison with R."""

import html
import json
import os
import re
import textwrap
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pyrtree.r.quantities import DIFFERS, NOT_CHECKED, Finding
from pyrtree.r.recording import json_number
from pyrtree.r.script import as_script

Status = Literal["passed", "failed", "partial", "skipped"]
_NOT_EXPORTED = ("r_code", "_call")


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
        The R source of the comparison. See `write_script`.
    replayed : bool
        Whether R's answers came from a recording.
    """

    model: str
    status: Status
    reason: str
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    r_code: str = ""
    replayed: bool = False
    _call: tuple[str, dict[str, Any]] | None = field(default=None, compare=False)

    def __bool__(self) -> bool:
        return self.status == "passed"

    def to_frame(self) -> pd.DataFrame:
        """One row for each quantity, with the place and both values of its largest difference."""
        columns = [column.name for column in fields(Finding)]
        return pd.DataFrame([vars(finding) for finding in self.findings], columns=columns)

    def to_json(self) -> str:
        """The attributes but `r_code`. A NaN becomes null, and an infinity "inf" or "-inf"."""
        content = {name: value for name, value in vars(self).items() if name not in _NOT_EXPORTED}
        content["findings"] = [
            {name: json_number(v) if isinstance(v, float) else v for name, v in vars(each).items()}
            for each in self.findings
        ]
        return json.dumps(content, indent=1, allow_nan=False)

    def to_markdown(self) -> str:
        """As printed, with a Markdown table."""
        parts = [f"**{_escaped(self._title())}**", _escaped(self.reason)]
        if self.findings:
            header, *rows = (f"| {' | '.join(map(_escaped, row))} |" for row in self._table())
            parts.append("\n".join([header, "|---|--:|--:|--:|---|", *rows]))
        for title, notes in self._notes():
            parts += [title, "\n".join(f"- {_escaped(note)}" for note in notes)]
        return "\n\n".join(filter(None, [*parts, _escaped(self._versions())]))

    def write_script(self, path: str | os.PathLike[str]) -> None:
        """Write a new file that holds `r_code` and its data, and prints R's answers in plain R."""
        if self._call is None:
            raise ValueError(f"No R code was run: {self.reason}")
        script = as_script(self.r_code, *self._call)
        with Path(path).open("x", encoding="utf-8") as file:
            file.write(script)

    def __repr__(self) -> str:
        lines = [self._title(), self.reason]
        if self.findings:
            width = max(len(row[0]) for row in self._table())
            layout = f"{{:<{width}}}  {{:>7}}  {{:>10}}  {{:>9}}  {{}}"
            lines += ["", *(layout.format(*row) for row in self._table())]
        for title, notes in self._notes():
            lines += ["", title, *map(_bullet, notes)]
        return "\n".join([*lines, "", self._versions()]).strip()

    def _repr_html_(self) -> str:
        parts = [f"<p><b>{html.escape(self._title())}</b><br>{html.escape(self.reason)}</p>"]
        if self.findings:
            header, *rows = self._table()
            parts.append(pd.DataFrame(rows, columns=header).to_html(index=False))
        for title, notes in self._notes():
            items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
            parts.append(f"<p>{title}</p><ul>{items}</ul>")
        return "".join([*parts, f"<p>{html.escape(self._versions())}</p>"])

    def _title(self) -> str:
        source = " (replayed from a recording)" if self.replayed else ""
        return f"{self.model} against R: {self.status.upper()}{source}"

    def _table(self) -> list[list[str]]:
        header = ["quantity", "values", "difference", "tolerance", "verdict"]
        return [header, *map(_row, self.findings)]

    def _notes(self) -> list[tuple[str, tuple[str, ...]]]:
        both = ("Not checked:", self.unchecked), ("R warned:", self.warnings)
        return [(title, notes) for title, notes in both if notes]

    def _versions(self) -> str:
        return ", ".join(f"{name} {number}" for name, number in self.versions.items())


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]&~$])", r"\\\1", " ".join(text.split()))


def _row(finding: Finding) -> list[str]:
    difference = "-" if finding.verdict == NOT_CHECKED else f"{finding.difference:.2g}"
    verdict = finding.verdict
    if verdict == DIFFERS:
        verdict += f" at {finding.where}"
        if not pd.isna(finding.r):
            verdict += f": {finding.ours:.15g}, and in R {finding.r:.15g}"
    if finding.compared and finding.not_compared:
        verdict += f" ({finding.not_compared} more not checked)"
    return [
        finding.quantity,
        str(finding.compared),
        difference,
        f"{finding.tolerance:.2g}",
        verdict,
    ]


def _bullet(note: str) -> str:
    return textwrap.fill(note, 100, initial_indent="- ", subsequent_indent="  ")
