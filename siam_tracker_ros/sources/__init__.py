"""Frames and ground truth from bags, videos, folders and benchmarks."""
