"""Prints config/tracker.yaml from the settings' own defaults, ranges and descriptions.

tools/with-env python tools/write_tracker_config.py > config/tracker.yaml
"""

import dataclasses

import yaml

from siam_tracker_ros import TrackingOptions
from siam_tracker_ros.following.position import PositionOptions
from siam_tracker_ros.ros.managed import StartSettings
from siam_tracker_ros.ros.tracker_node import NodeSettings
from siam_tracker_ros.tracking.targets import TargetOptions

SECTIONS = {
    "Read at the start": (NodeSettings, StartSettings),
    "Tracking; these and all below can change while the node runs": (TrackingOptions,),
    "Targets": (TargetOptions,),
    "Position": (PositionOptions,),
}

print("# Every parameter of the tracker node, at its default. Copy it, and pass the copy as params_file.")
print("/**:\n  ros__parameters:")
for title, groups in SECTIONS.items():
    print(f"\n    ## {title}\n")
    for item in (item for group in groups for item in dataclasses.fields(group)):
        about = item.metadata
        limits = "" if about["low"] is None else f" ({about['low']:g} to {about['high']:g})"
        print(f"    # {about['description'].rstrip('.')}{limits}")
        print(f"    {yaml.safe_dump({item.name: item.default})}", end="")
