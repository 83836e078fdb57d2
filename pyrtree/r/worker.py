"""The child process in which R runs. It is started as a script, and imports nothing of pyrtree.

It reads pickled requests from standard input, and answers each on standard output.
"""

import os
import pickle
import queue
import shutil
import sys
import threading
from typing import IO, Any

# Everything that can go wrong in R comes back as data.
_RUN = """
function(code, entry, arguments, packages) {
  is_installed <- vapply(packages, requireNamespace, logical(1), quietly = TRUE)
  if (!all(is_installed)) return(list(missing = packages[!is_installed]))
  warnings <- character()
  reply <- tryCatch(
    withCallingHandlers(
      {
        scope <- new.env(parent = baseenv())
        eval(parse(text = code), scope)
        list(value = do.call(scope[[entry]], arguments))
      },
      warning = function(warning) {
        warnings <<- union(warnings, conditionMessage(warning))
        invokeRestart("muffleWarning")
      }
    ),
    error = function(error) list(error = conditionMessage(error))
  )
  packages <- union(packages, reply$value[["packages"]]) # with the optional ones that were used
  versions <- lapply(packages, function(name) as.character(utils::packageVersion(name)))
  versions <- c(list(R = as.character(getRversion())), stats::setNames(versions, packages))
  c(reply, list(warnings = warnings, versions = versions))
}
"""


class R:
    """An embedded R, with conversions for the few types that checks exchange with it."""

    def __init__(self) -> None:
        # rpy2 comes first: NumPy may load a C++ runtime that is too old for R's libraries.
        from rpy2 import rinterface
        from rpy2.rinterface_lib import embedded

        embedded.set_initoptions(("pyrtree", "--quiet", "--no-save", "--no-restore"))
        rinterface.initr()
        import numpy

        self.r, self.np = rinterface, numpy
        self.base = rinterface.baseenv
        self._run = self.base["eval"](rinterface.parse(_RUN), self.base["baseenv"]())

    def run(self, code: str, entry: str, arguments: dict[str, Any], packages: list[str]) -> Any:
        names = self.r.StrSexpVector(packages)
        return self.from_r(self._run(code, entry, self.to_r(arguments), names))

    def to_r(self, value: Any) -> Any:
        if value is None:
            return self.r.NULL
        if isinstance(value, str):
            return self.r.StrSexpVector([value])
        if isinstance(value, list | dict):
            items = value.values() if isinstance(value, dict) else value
            converted = self.r.ListSexpVector([self.to_r(item) for item in items])
            if isinstance(value, dict):
                converted.names = self.r.StrSexpVector(list(value))
            return converted
        array = self.np.asarray(value, dtype=float)
        if not array.size:
            vector = self.base["numeric"](0)
        else:
            vector = self.r.FloatSexpVector.from_memoryview(array.flatten("F").data)
        return self.base["matrix"](vector, *array.shape) if array.ndim == 2 else vector

    def from_r(self, value: Any) -> Any:
        kinds = self.r.RTYPES
        if value.typeof == kinds.NILSXP:
            return None
        if value.typeof == kinds.STRSXP:
            return list(value)
        if value.typeof == kinds.VECSXP:
            return dict(zip(value.names, map(self.from_r, value), strict=True))
        doubles = self.base["as.double"](value)  # turns every kind of NA into a NaN
        # Not rpy2's memoryview(): each call loses a reference to None, and in time Python aborts.
        array = self.np.array(doubles, dtype=float)
        array[self.np.isnan(array)] = self.np.nan  # R's NA is a signalling NaN
        shape = self.from_r(self.base["dim"](value))
        return array if shape is None else array.reshape(shape.astype(int), order="F")


def _listen(source: IO[bytes], requests: "queue.Queue[bytes]", scratch: str) -> None:
    """Hand on the requests. When the parent is gone, however it went, end even a busy R."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def main(scratch: str) -> None:
    # R must neither read the requests nor print among the replies.
    source, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=_listen, args=(source, requests, scratch), daemon=True).start()

    r = R()
    reply = "ready"
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        reply = r.run(*pickle.loads(requests.get()))


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # an orderly exit would wait on the listener's pipe
