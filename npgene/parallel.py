"""Work spread over threads, with a progress bar on a terminal."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from npgene.errors import check_count

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """By default, every processor that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    check_count("threads", threads, 1, 4096)
    return threads


def one_blas_thread() -> AbstractContextManager[Any]:
    """For small matrices, where more only spin, and so that no sum depends on their number."""
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401, since it brings its own BLAS
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def run_all[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int, title: str
) -> list[Result]:
    # Once glibc has freed this much at a time, it stops handing each block's memory back to the
    # kernel, only to fault it in again for the next.
    np.empty(30 << 20, np.uint8)
    pool = ThreadPoolExecutor(threads)
    try:
        results: Iterable[Result] = pool.map(work, tasks) if threads > 1 else map(work, tasks)
        if sys.stderr is not None and sys.stderr.isatty():
            from tqdm import tqdm

            results = tqdm(results, title, len(tasks), leave=False, delay=1, unit="block")
        return list(results)
    finally:
        pool.shutdown(cancel_futures=True)
