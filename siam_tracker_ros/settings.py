"""Settings that carry their own description and range.

A default is written once, in a frozen dataclass. ROS parameters and command-line options are
made from its fields.
"""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from .errors import InputError

T = TypeVar("T")


def setting(default: T, description: str, low: float | None = None, high: float | None = None) -> T:
    """A dataclass field. A number takes both ends of its closed range."""
    return field(default=default, metadata={"description": description, "low": low, "high": high})


@dataclass(frozen=True)
class Settings:
    """Base of dataclasses made of `setting` fields; refuses a value outside its range."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value: Any = getattr(self, item.name)
            low, high = item.metadata.get("low"), item.metadata.get("high")
            if low is not None and not low <= value <= high:
                raise InputError(f"{item.name} must be between {low} and {high}, not {value}")
