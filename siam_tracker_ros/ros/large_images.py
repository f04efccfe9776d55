"""Prepares a process for large images."""

from __future__ import annotations

import ctypes
import os
import shutil
from pathlib import Path

from ..catalog import shared_file

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_SHARED_MEMORY = Path("/dev/shm")


def prepare() -> None:
    """Call it before `rclpy.init`."""
    _keep_freed_memory()
    # One image overflows Fast DDS's own segment, which then loses the small messages behind it too.
    users_choice = any(map(os.environ.get, (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
    has_room = _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free > 256 << 20
    if has_room and not users_choice and not any(map(os.path.exists, _PROFILE_FILES)):
        os.environ.update(
            dict.fromkeys(PROFILE_VARIABLES, str(shared_file("config/fastdds_large_images.xml")))
        )


def _keep_freed_memory() -> None:
    """Receiving an image allocates its size several times over. By default glibc hands such blocks back
    to the kernel at once, and faulting them in again costs three times as much as the rest of receiving."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        mallopt(mmap_threshold, 32 << 20)  # the most that it takes; a 4K frame fits
        mallopt(trim_threshold, 128 << 20)
