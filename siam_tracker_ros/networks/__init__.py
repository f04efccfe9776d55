"""Torch modules of the architectures. They hold no state of a track."""
