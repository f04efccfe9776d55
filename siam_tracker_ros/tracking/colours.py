"""The target's colours. The networks heed shape far more, and so take a stranger in other clothes for it."""

from __future__ import annotations

import cv2
import numpy as np

from ..frames import Frame, Image
from ..geometry import Box
from .cells import Floats, Scan

BINS, GROUPS = 8, 4
SIDE = 24
CORE = 0.8
"""The share of a box's sides that counts; its rim is mostly background."""
COMMONNESS = 0.3
"""In the search, how much a colour's share of the frame counts against its share of the target."""

# Noise of one bin's width shares a colour among its neighbouring bins, so that no bin's edge matters.
_DITHER = np.random.default_rng(0).integers(-128 // BINS, 128 // BINS, (SIDE, SIDE, 3), np.int16)
_RANGES = [0, 256] * 3


def _dithered(patch: Image) -> Image:
    return np.asarray(cv2.add(patch, _DITHER[: patch.shape[0], : patch.shape[1]], dtype=cv2.CV_8U))


def _histogram(pixels: Image) -> Floats:
    counts = cv2.calcHist([pixels], [0, 1, 2], None, [BINS] * 3, _RANGES)
    return np.asarray(counts * (3 / pixels.size), np.float32)


def colours_of(scan: Scan, box: Box) -> Floats:
    """Histograms of the upper and the lower half of a box, which together sum to 1."""
    box = scan.local(box)
    scale = np.array(box[2:]) * (CORE / SIDE)
    corner = np.add(box.center, (len(scan.pixels) - 1) / 2) - scale * (SIDE - 1) / 2
    matrix, flags = np.column_stack([np.diag(scale), corner]), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(scan.pixels, matrix, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    halves = _dithered(np.asarray(patch, np.uint8)).reshape(2, -1, SIDE, 3)
    return np.array([_histogram(half) / 2 for half in halves], np.float32)


def scenery(frame: Frame) -> Floats:
    """The histogram of a whole frame, from a few of its pixels."""
    rows, columns = (slice(length // SIDE // 2, None, max(length // SIDE, 1)) for length in frame.shape[:2])
    return _histogram(_dithered(frame[rows, columns][:SIDE, :SIDE]))


def likeness(a: Floats, b: Floats) -> float:
    """The Bhattacharyya coefficient: 1 for the same colours, and 0 for none in common."""
    return float(np.sqrt(a * b).sum())


def resemblance(pixels: Image, colours: Floats, size: tuple[int, int]) -> Floats:
    """For each pixel, about the `likeness` of a box of `size` around it, less for the frame's usual colours.

    Each half's colours are pooled in a few groups of equal weight, and a box needs some of each.
    """
    bins = cv2.transform((pixels // (256 // BINS)).astype(np.uint16), np.array([[BINS**2, BINS, 1.0]]))
    usual, width, height = _histogram(pixels).ravel(), size[0], max(size[1] // 2, 1)
    total = np.zeros(bins.shape, np.float32)
    for own, row in zip(colours.reshape(2, -1), (height - 1, 0), strict=True):
        groups = np.minimum((2 * own.cumsum() - own) * GROUPS, GROUPS - 1).astype(int)
        table = np.eye(GROUPS, dtype=np.float32)[groups] * (own / (own + COMMONNESS * usual + 1e-3))[:, None]
        shares = cv2.blur(table.take(bins, 0), (width, height), anchor=(width // 2, row))
        total += cv2.transform(np.sqrt(np.abs(shares)), np.sqrt(np.bincount(groups, own, GROUPS))[None])
    return total
