"""Calls functions in a process of their own, so that a crash, a hang or a GPU fault costs only one call."""

import importlib
import multiprocessing
from multiprocessing.pool import Pool
from typing import Any, Self

TIMEOUT_SECONDS = 45


def call_by_name(name: str, *arguments: object) -> Any:
    module, function = name.rsplit(".", 1)
    try:
        return getattr(importlib.import_module(f"benchmarks.{module}"), function)(*arguments)
    except Exception as error:
        # Not every library's exceptions survive pickling.
        raise RuntimeError(f"{type(error).__name__}: {error}") from None


class Worker:
    """Functions go by name, so the calling process needs neither PyTorch nor Triton."""

    pool: Pool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.pool:
            self.pool.terminate()
            self.pool = None

    def call(self, name: str, *arguments: object) -> Any:
        self.pool = self.pool or multiprocessing.get_context("spawn").Pool(1)
        try:
            return self.pool.apply_async(call_by_name, (name, *arguments)).get(TIMEOUT_SECONDS)
        except multiprocessing.TimeoutError:
            self.__exit__()
            raise RuntimeError(f"crashed, or took more than {TIMEOUT_SECONDS} s") from None
        except RuntimeError:
            self.__exit__()
            raise
