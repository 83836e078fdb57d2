"""Independent pieces of work, through joblib."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

Result = TypeVar("Result")


def run_tasks(
    work: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    progress: bool,
    unit: str,
    sizes: Sequence[int] | None = None,
) -> Iterator[Result]:
    """``work(*task)`` for each task, in order. The progress bar counts `sizes` units for each."""
    sizes = sizes or [1] * len(tasks)
    results = Parallel(n_jobs, return_as="generator")(delayed(work)(*task) for task in tasks)
    with tqdm(total=sum(sizes), unit=unit, disable=not progress) as bar:
        for result, size in zip(results, sizes, strict=True):
            bar.update(size)
            yield result
