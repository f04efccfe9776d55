"""Run a network fast on one kind of device."""
