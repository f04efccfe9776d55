"""Times trackers in turn on the same frames, each in a process of its own."""

from __future__ import annotations

import multiprocessing
import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames import Image
from ..geometry import Box
from .peers import Entrant
from .runner import end_with_parent

TURN = 25
"""Frames that a tracker gets before the next one does. Short turns share out the machine's moods."""
WARM_UP = 5
INITS = 5

_process: dict[str, Any] = {}


def measure(
    entrants: list[Entrant], shots: Iterator[tuple[Image, float]], box: Box
) -> dict[str, dict[str, float]]:
    """`shots` are images and stamps; `box` is on the first. Decoding and transfer are not timed."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    first = next(shots, None)
    if first is None:
        raise InputError("the footage ends before the first box")
    with ExitStack() as stack:

        def process() -> ProcessPoolExecutor:
            return stack.enter_context(ProcessPoolExecutor(1, context, end_with_parent, (lifeline,)))

        pools, figures = {}, {}
        for entrant in entrants:
            with process() as compiler:  # Compiling an engine into the cache would count as peak memory.
                compiler.submit(_start, entrant, *first, box).result()
            pools[entrant.name] = process()
            figures[entrant.name] = pools[entrant.name].submit(_start, entrant, *first, box).result()
        stack.enter_context(held)
        updates: dict[str, list[tuple[float, bool]]] = {name: [] for name in pools}
        while turn := list(islice(shots, TURN)):
            for name, pool in pools.items():
                updates[name] += [pool.submit(_update, *shot).result() for shot in turn]
        for name, pool in pools.items():
            if len(updates[name]) <= WARM_UP:
                raise InputError(f"timing needs more than {WARM_UP + 1} frames")
            milliseconds, lost = np.array(updates[name][WARM_UP:]).T
            figures[name] |= {
                "mean_ms": float(milliseconds.mean()),
                "median_ms": float(np.median(milliseconds)),
                "p99_ms": float(np.percentile(milliseconds, 99)),
                "peak_mb": pool.submit(_peak_megabytes).result(),
                "frames": len(lost),
                "lost_frames": int(lost.sum()),
            }
    return figures


def _start(entrant: Entrant, image: Image, stamp: float, box: Box) -> dict[str, float]:
    marks = [time.perf_counter()]
    _process["tracker"] = entrant.build()
    for _ in range(INITS):
        marks.append(time.perf_counter())
        _process["tracker"].init(image, box, stamp)
    load, *inits = 1000 * np.diff([*marks, time.perf_counter()])
    return {"load_ms": float(load), "init_ms": float(np.median(inits))}


def _update(image: Image, stamp: float) -> tuple[float, bool]:
    began = time.perf_counter()
    result = _process["tracker"].update(image, stamp)
    return 1000 * (time.perf_counter() - began), result.state == "lost"


def _peak_megabytes() -> int:
    """From /proc: the figure of getrusage starts at the parent's."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 // 10**6
