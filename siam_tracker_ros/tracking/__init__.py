"""Crops, box decoding, the target's state, memory and re-detection."""
