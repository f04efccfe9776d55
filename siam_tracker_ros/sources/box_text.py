"""A box as a user types it."""

from __future__ import annotations

import math
import re

from ..errors import InputError
from ..geometry import Box


def box_from_text(text: str) -> Box:
    """Reads x,y,w,h, also with spaces, semicolons or brackets."""
    try:
        box = Box(*map(float, re.findall(r"[^\s,;()\[\]]+", text)))
    except (TypeError, ValueError):
        raise InputError(f"a box is four numbers, x,y,w,h in pixels, not {text!r}") from None
    if not all(map(math.isfinite, box)) or min(box.w, box.h) <= 0:
        raise InputError(f"a box needs finite numbers and a width and a height above zero, not {text!r}")
    return box
