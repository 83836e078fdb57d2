"""One reusable child process for R, so that no state of R can kill or hang this Python."""

import atexit
import contextlib
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyrtree.r import installation
from pyrtree.r.errors import RUnavailableError

_START_SECONDS = 60.0


@dataclass(frozen=True)
class Answer:
    values: dict[str, Any]
    versions: dict[str, str]
    warnings: list[str]


class _NoReplyError(Exception):
    """The worker ended, or ran out of time, before it replied."""


class _Worker:
    def __init__(self) -> None:
        self.settings = _settings()
        self.scratch = tempfile.mkdtemp(prefix="pyrtree-r-")
        self.log = Path(self.scratch, "output.txt")
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), self.scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "TMPDIR": self.scratch},
                start_new_session=True,  # Ctrl-C is for the user's Python
            )
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        self.requests, self.replies = self.process.stdin, self.process.stdout

    def exchange(self, request: Any, seconds: float | None) -> Any:
        """Send the request, if there is one, and wait for a reply. An exit is never a reply."""
        timed_out = threading.Event()

        def give_up() -> None:
            timed_out.set()
            self.kill()

        timer = threading.Timer(min(seconds or math.inf, threading.TIMEOUT_MAX), give_up)
        timer.start()
        try:
            if request is not None:
                os.truncate(self.log, 0)
                # Wrapped, so that the worker's listener does not import NumPy to read it.
                pickle.dump(pickle.dumps(request), self.requests)
                self.requests.flush()
            return pickle.load(self.replies)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            if timed_out.is_set():
                raise _NoReplyError(f"no answer within {seconds:g} s") from error
            self.kill()
            status = f"it ended with status {self.process.wait()}"
            raise _NoReplyError(": ".join([status, *self._last_output()])) from error
        finally:
            timer.cancel()

    def _last_output(self) -> list[str]:
        if not self.log.exists():
            return []
        return self.log.read_text(errors="replace").strip().splitlines()[-1:]

    def is_usable(self) -> bool:
        return self.process.poll() is None and self.log.exists() and self.settings == _settings()

    def kill(self) -> None:
        if sys.platform != "win32" and self.process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)  # and whatever R has started
        self.process.kill()

    def close_pipes(self) -> None:
        with contextlib.suppress(OSError):
            self.requests.close()
        self.replies.close()

    def stop(self) -> None:
        self.kill()
        self.process.wait()
        self.close_pipes()
        shutil.rmtree(self.scratch, ignore_errors=True)


def _settings() -> dict[str, str]:
    """The variables that decide which R is started. When they change, so does the worker."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH") or name.startswith(("R_", "RPY2_"))
    }


class RProcess:
    """Starts R on first use, and again after it has died. Threads take turns."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: _Worker | None = None

    def call(
        self,
        code: str,
        entry: str,
        arguments: dict[str, Any],
        packages: Sequence[str] = (),
        timeout: float | None = 600,
    ) -> Answer:
        """Run R code, and call the function `entry` that it defines, which returns a named list."""
        with self._lock:
            try:
                reply = self._ready().exchange((code, entry, arguments, list(packages)), timeout)
            except _NoReplyError as error:
                self.stop()
                raise RUnavailableError(
                    f"R stopped in mid-call ({error}). The next call starts a new R; "
                    "timeout= sets the seconds that it may take."
                ) from None
            except BaseException:
                self.stop()  # or a late reply would answer the next request
                raise
        if "missing" in reply:
            raise installation.missing_packages(reply["missing"])
        if "error" in reply:
            raise RUnavailableError(f"R refused this model or data: {reply['error'][0]}")
        versions = {name: version for name, (version,) in reply["versions"].items()}
        versions["rpy2"] = installation.rpy2_version()
        return Answer(reply["value"], versions, reply["warnings"])

    def versions(self, *packages: str) -> dict[str, str]:
        """Of R, these packages and rpy2. Raises if one is missing."""
        return self.call("ready <- function() list(ready = 1)", "ready", {}, packages).versions

    def _ready(self) -> _Worker:
        if self._worker is None or not self._worker.is_usable():
            self.stop()
            installation.check_installation()
            self._worker = _Worker()
            try:
                self._worker.exchange(None, _START_SECONDS)
            except _NoReplyError as error:
                raise installation.failed_start(str(error)) from None
        return self._worker

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            worker.stop()

    def forget(self) -> None:
        """In a forked copy of Python: the worker belongs to the original."""
        if self._worker is not None:
            # Closing the file objects could wait for a lock held by a thread that was not copied.
            null = os.open(os.devnull, os.O_RDWR)
            for pipe in (self._worker.requests, self._worker.replies):
                os.dup2(null, pipe.fileno(), inheritable=False)
            os.close(null)
            self._inherited = self._worker
        self._lock, self._worker = threading.Lock(), None


R = RProcess()
atexit.register(R.stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=R.forget)
