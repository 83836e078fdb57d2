"""R's answers in a JSON file, to be replayed where there is no R."""

import json
import math
import os
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyrtree.r.errors import RecordingError
from pyrtree.r.fingerprint import digest
from pyrtree.r.process import Answer

FORMAT, VERSION = "pyrtree recording", 1
_AGAIN = "Record it again with R, by rerecord=True."


@dataclass(frozen=True)
class Recording:
    fingerprint: dict[str, str]  # of the model's kind, each parameter, the data and the R code
    answers: dict[str, Answer]  # "reference", and "self_test" if R was asked for one

    def write(self, path: Path) -> None:
        """All of it or nothing."""
        content = {
            "format": FORMAT,
            "version": VERSION,
            "fingerprint": self.fingerprint,
            "answers": {role: _to_json(answer) for role, answer in self.answers.items()},
        }
        text = json.dumps({**content, "checksum": _checksum(content)}, indent=1, allow_nan=False)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("w", encoding="utf-8", newline="\n") as file:
                print(text, file=file, flush=True)
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    @staticmethod
    def is_in(path: Path) -> bool:
        """Whether a file is a recording, or what is left of one."""
        return FORMAT.encode() in path.read_bytes()

    @classmethod
    def read(cls, path: Path, fingerprint: dict[str, str], ignoring: set[str]) -> "Recording":
        """Only if it is whole, and was made for the comparison with this fingerprint."""
        try:
            content = json.loads(path.read_bytes())
        except ValueError as error:
            raise RecordingError(f"{path} is damaged, or is not JSON ({error}). {_AGAIN}") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise RecordingError(f"{path} is not a recording, or its format line is damaged.")
        if isinstance(content.get("version"), int) and content["version"] > VERSION:
            raise RecordingError(
                f"{path} has format version {content['version']}, and this pyrtree reads "
                f"version {VERSION}. Upgrade pyrtree."
            )
        if content.pop("checksum", None) != _checksum(content):
            raise RecordingError(f"{path} has changed since it was recorded. {_AGAIN}")
        stored = content["fingerprint"]
        names = sorted((fingerprint.keys() | stored.keys()) - ignoring)
        if others := [name for name in names if fingerprint.get(name) != stored.get(name)]:
            raise RecordingError(
                f"{path} was recorded for another comparison. These differ: {', '.join(others)}. "
                f"{_AGAIN}"
            )
        return cls(stored, {role: _from_json(each) for role, each in content["answers"].items()})


def _checksum(content: dict[str, Any]) -> str:
    """JSON tools may write 1.0 as 1, which is no damage."""
    return digest(json.loads(json.dumps(content), parse_int=float))


def json_number(value: float) -> float | str | None:
    """JSON has no NaN and no infinity."""
    return value if math.isfinite(value) else None if math.isnan(value) else str(value)


def _to_json(answer: Answer) -> dict[str, Any]:
    values = {
        name: {"shape": value.shape, "numbers": [*map(json_number, value.ravel().tolist())]}
        if isinstance(value, np.ndarray)
        else {"text": value}
        for name, value in answer.values.items()
    }
    return {"versions": answer.versions, "warnings": answer.warnings, "values": values}


def _from_json(stored: dict[str, Any]) -> Answer:
    values = {
        name: np.array(value["numbers"], dtype=float).reshape([*map(int, value["shape"])])
        if "numbers" in value
        else value["text"]
        for name, value in stored["values"].items()
    }
    return Answer(values, stored["versions"], stored["warnings"])
