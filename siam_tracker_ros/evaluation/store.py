"""Keeps finished sequences, so that a run resumes, and never mixes the results of different runs."""

from __future__ import annotations

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ..catalog import cache_folder, weights_path
from ..errors import InputError
from ..sources.sequences import Sequence
from . import runner
from .peers import PEERS, Entrant, peer_files
from .tracks import Track


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _state(*files: Path) -> list[tuple[int, int]]:
    return [(stat.st_size, stat.st_mtime_ns) for stat in (file.stat() for file in files if file.exists())]


def _identity(entrant: Entrant) -> str:
    """Changes with anything that can change a tracker's boxes: weights, options, device and code."""
    if entrant.name in PEERS:
        return _digest(entrant.name, _state(*peer_files(entrant.name, entrant.peer_models).values()))
    arguments = entrant.arguments
    package = Path(__file__).parents[1]
    code = sorted(
        file for part in ("tracking", "engines", "networks") for file in (package / part).glob("*.py")
    )
    weights = arguments.get("weights") or weights_path(arguments["model"])
    return _digest(arguments | {"threads": None}, _state(weights, *code))


def _content(sequence: Sequence) -> str:
    """Changes with the footage, the truth and the first box."""
    files = sequence.footage().files
    settings = replace(sequence, source=sequence.source.resolve(), truth="", attributes=())
    return _digest(
        settings, _state(*files[:1], *files[-1:]), hashlib.sha256(sequence.rows.boxes.tobytes()).digest()
    )


@contextmanager
def collect(
    entrant: Entrant,
    sequences: list[Sequence],
    restarts: bool,
    workers: int,
    results: Path | None,
    overwrite: bool,
) -> Iterator[dict[str, Track]]:
    """Each sequence's track, from `results/<tracker>/` or else from a run.

    Without `results` they wait in the cache, until the `with` block has ended without an error.
    """
    identity = _identity(entrant)
    prints = {item.name: _digest(identity, restarts, _content(item)) for item in sequences}
    folder = results / entrant.name if results else cache_folder() / "evaluations" / _digest(prints)
    tracks = {}
    for name, fingerprint in prints.items():
        if (file := folder / f"{name}.json").exists():
            with suppress(InputError):
                track, found = Track.load(file)
                if found == fingerprint:
                    tracks[name] = track
            if name not in tracks and results and not overwrite:
                raise InputError(
                    f"{file} is damaged, or comes from other weights, options, footage or another protocol."
                    " Choose another --results folder, or pass --overwrite"
                )
    if tracks:
        logging.getLogger(__name__).warning(
            "%s: %d of %d sequences are taken from %s", entrant.name, len(tracks), len(sequences), folder
        )
    todo = {item.name: (item, item.check()) for item in sequences if item.name not in tracks}
    with closing(runner.run(entrant, todo, restarts, workers)) as finished:
        for name, track in finished:
            tracks[name] = track
            with suppress(*([] if results else [OSError])):  # A read-only cache only costs the resuming.
                track.save(folder / f"{name}.json", prints[name])
    yield tracks
    if not results:
        shutil.rmtree(folder, ignore_errors=True)
