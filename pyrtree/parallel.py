"""Independent pieces of work, through joblib."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Rounds of work that share a progress bar, and one copy of any large array."""

    parallel: Parallel
    bar: Any

    def run(
        self, work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], sizes: Sequence[int]
    ) -> list[Result]:
        """``work(*task)`` for each task, in order. Each moves the bar by its size."""
        results = []
        calls = (delayed(work)(*task) for task in tasks)
        for result, size in zip(self.parallel(calls), sizes, strict=True):
            self.bar.update(size)
            results.append(result)
        return results


@contextmanager
def hired(n_jobs: int | None, progress: bool, total: int, unit: str) -> Iterator[Workers]:
    with (
        Parallel(n_jobs, return_as="generator") as parallel,
        tqdm(total=total, unit=unit, disable=not progress) as bar,
    ):
        yield Workers(parallel, bar)


def run_tasks(
    work: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: bool,
    unit: str,
    sizes: Sequence[int] | None = None,
) -> list[Result]:
    """A single round of work."""
    sizes = sizes or [1] * len(tasks)
    with hired(n_jobs, progress, sum(sizes), unit) as workers:
        return workers.run(work, tasks, sizes)
