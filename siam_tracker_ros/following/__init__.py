"""Bearing, range and the control law."""
