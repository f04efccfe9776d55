"""Pair sampling, losses and recipes."""
