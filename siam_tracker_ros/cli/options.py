"""Options that several commands share."""

from __future__ import annotations

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml

from .. import TrackingOptions
from ..catalog import DEFAULT_MODEL, MODELS
from ..errors import InputError
from ..geometry import Box
from ..sources.box_text import box_from_text


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {text}")
    return int(text)


def parse_box(text: str) -> Box:
    try:
        return box_from_text(text)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_tracker_arguments(parser: argparse.ArgumentParser, *, model: bool = True) -> None:
    """Add the options of a `Tracker`. A command that takes several models adds its own `--model`."""
    group = parser.add_argument_group("tracker")
    if model:
        group.add_argument("--model", default=DEFAULT_MODEL, choices=MODELS, help="default: %(default)s")
    group.add_argument("--weights", type=Path, metavar="FILE", help="weights in place of the shipped ones")
    group.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: %(default)s)")
    group.add_argument("--threads", type=positive_int, metavar="N", help="CPU threads for the network")
    defaults = ", ".join(f"{item.name}={item.default}" for item in fields(TrackingOptions))
    group.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"change a tracking option; may be repeated (defaults: {defaults})",
    )


def tracking_options(assignments: list[str]) -> TrackingOptions:
    """The options that `--set NAME=VALUE` arguments describe."""
    types: dict[str, type] = {item.name: type(item.default) for item in fields(TrackingOptions)}
    values: dict[str, Any] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if name not in types:
            raise InputError(f"--set: no option is named {name!r}. The options are {', '.join(types)}")
        kind = types[name]
        try:
            values[name] = yaml.SafeLoader.bool_values[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            expected = "true or false" if kind is bool else f"a value of type {kind.__name__}"
            raise InputError(f"--set: {name} takes {expected}, not {text!r}") from None
    return TrackingOptions(**values)


def tracker_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `Tracker`, which can be sent to another process."""
    shared = {name: getattr(args, name) for name in ("model", "weights", "device", "threads")}
    return {**shared, "options": tracking_options(args.set)}


def add_storage_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--storage", choices=("mcap", "sqlite3"), help="the new bag's format (default: mcap)")


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace outputs that already exist")


def check_outputs(*outputs: Path | None, overwrite: bool, inputs: tuple[Path | None, ...] = ()) -> None:
    """Refuse, before any work, outputs that would destroy something. None stands for an unused path."""
    paths = [path for path in outputs if path]
    for index, path in enumerate(paths):
        others = (*paths[:index], *paths[index + 1 :], *(inputs if path.exists() else ()))
        target = path.resolve()
        if any(other.resolve().is_relative_to(target) for other in others if other):
            raise InputError(f"{path} is or holds an input or another output of this command")
        if path.exists() and not overwrite:
            raise InputError(f"{path} already exists. Choose another name, or pass --overwrite")
