"""Independent pieces of work, through joblib."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

Result = TypeVar("Result")


def in_parallel(
    work: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Result]:
    """``work(*task)`` for each task, in order."""
    return Parallel(n_jobs, return_as="generator")(delayed(work)(*task) for task in tasks)


def progress_bar(total: int, unit: str, is_shown: bool) -> Any:
    return tqdm(total=total, unit=unit, disable=not is_shown)


def counted(results: Iterator[Result], bar: Any, sizes: Sequence[int]) -> Iterator[Result]:
    for result, size in zip(results, sizes, strict=True):
        bar.update(size)
        yield result


def run_tasks(
    work: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: bool,
    unit: str,
    sizes: Sequence[int] | None = None,
) -> Iterator[Result]:
    """`in_parallel`, with a progress bar of its own that counts `sizes` units for each task."""
    sizes = sizes or [1] * len(tasks)
    with progress_bar(sum(sizes), unit, progress) as bar:
        yield from counted(in_parallel(work, tasks, n_jobs), bar, sizes)
