"""Runs a tracker over sequences, in several processes, and keeps each result as it comes."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from tqdm import tqdm

from .. import Tracker
from ..errors import InputError
from ..sources.sequences import Sequence
from . import vot
from .peers import Entrant, Peer
from .tracks import Track

_NO_ANSWER = (*[np.nan] * 4, 0.0, True, np.nan)


def follow(
    tracker: Tracker | Peer, sequence: Sequence, restarts: bool = False, tick: Callable[[], object] = bool
) -> Track:
    """Track from the first box to the end. With `restarts`, start again after each failure, as VOT does."""
    rows: list[tuple[float, ...]] = []
    starts: list[int] = []
    failures: list[int] = []
    resume = 0
    for shot in sequence.shots():
        answer: tuple[float, ...] = _NO_ANSWER
        if len(starts) > len(failures):
            try:
                frame, began = shot.frame, time.perf_counter()
                result = tracker.update(frame, shot.stamp)
                answer = (*result.box, result.score, result.state == "lost", time.perf_counter() - began)
            except InputError as error:  # As in the node, the track goes on.
                logging.getLogger(__name__).warning("%s keeps its last box: %s", sequence.name, error)
                answer = (*rows[-1][1:-1], np.nan)
            if restarts and _failed(np.array(answer[:4]), sequence, shot.index):
                failures.append(shot.index)
                answer, resume = _NO_ANSWER, shot.index + vot.RESTART_DELAY
        elif shot.index >= resume and (box := sequence.start_box(shot.index, shot.stamp)):
            frame, began = shot.frame, time.perf_counter()
            tracker.init(frame, box, shot.stamp)
            answer = (*box, 1.0, False, time.perf_counter() - began)
            starts.append(shot.index)
        rows.append((shot.stamp, *answer))
        tick()
    table = np.array(rows).reshape(-1, 8)
    if not starts:
        sequence.match(table[:, 0])  # Its errors say more.
        raise InputError(f"no frame has a box in {sequence.truth} to start from")
    return Track(
        table[:, 0], table[:, 1:5], table[:, 5], table[:, 6] > 0, table[:, 7], starts, failures, restarts
    )


def _failed(box: np.ndarray, sequence: Sequence, index: int) -> bool:
    truth = sequence.rows.regions[index : index + 1]
    if not len(truth) or np.isnan(sequence.rows.boxes[index, 0]):
        return False
    return vot.region_overlap(box, truth[0], sequence.size) <= 0


def run(
    entrant: Entrant, sequences: dict[str, tuple[Sequence, int]], restarts: bool, workers: int
) -> Generator[tuple[str, Track], None, None]:
    """Yield each sequence's name and track as it is finished. Each comes with its frame count."""
    total = sum(count for _, count in sequences.values())
    queue = [sequence for sequence, _ in sorted(sequences.values(), key=lambda item: -item[1])]
    with tqdm(desc=entrant.name, total=total, unit="frame", disable=None, leave=False) as bar:
        if min(workers, len(queue)) > 1:
            yield from _in_processes(entrant, queue, restarts, workers, bar)
        elif queue:
            tracker = entrant.build()
            for sequence in queue:
                yield sequence.name, _follow_named(tracker, sequence, restarts, bar.update)


def _follow_named(
    tracker: Tracker | Peer, sequence: Sequence, restarts: bool, tick: Callable[[], object]
) -> Track:
    try:
        return follow(tracker, sequence, restarts, tick)
    except InputError as error:
        raise InputError(f"{sequence.name}: {error}") from None


def _in_processes(
    entrant: Entrant, queue: list[Sequence], restarts: bool, workers: int, bar: tqdm
) -> Iterator[tuple[str, Track]]:
    context = multiprocessing.get_context("spawn")  # A fork cannot use its parent's CUDA or thread pools.
    frames = context.Value("q", 0)
    lifeline, held = context.Pipe(duplex=False)
    with ProcessPoolExecutor(workers, context, _start_worker, (frames, lifeline)) as pool, held:
        pending = {pool.submit(_work, entrant, sequence, restarts): sequence.name for sequence in queue}
        while pending:
            done, _ = wait(pending, 0.2, FIRST_COMPLETED)
            bar.update(frames.get_obj().value - bar.n)
            for future in done:
                try:
                    yield pending.pop(future), future.result()
                except BrokenProcessPool:
                    raise InputError(
                        "A worker was killed, perhaps for lack of memory. Run this again to resume,"
                        " with fewer --workers"
                    ) from None


_worker: dict[str, Any] = {}


def end_with_parent(lifeline: Connection) -> None:
    """Make this worker end as soon as its parent closes the pipe's other end, or dies."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _start_worker(frames: Any, lifeline: Connection) -> None:
    end_with_parent(lifeline)
    _worker["frames"] = frames


def _work(entrant: Entrant, sequence: Sequence, restarts: bool) -> Track:
    def tick() -> None:
        with _worker["frames"].get_lock():
            _worker["frames"].value += 1

    if "tracker" not in _worker:
        _worker["tracker"] = entrant.build()
    return _follow_named(_worker["tracker"], sequence, restarts, tick)
