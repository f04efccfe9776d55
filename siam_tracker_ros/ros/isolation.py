"""Keeps the ROS traffic of tests, benchmarks and the demo away from every robot."""

from __future__ import annotations

import os
import socket

# Domains up to 101 use no port from Linux's ephemeral range. Robots tend to use the low ones.
DOMAINS = range(51, 102)

_claims: list[socket.socket] = []


def isolate() -> int:
    """Put this process and its later children on loopback, in a domain that no other caller holds.

    Call it before `rclpy.init`. Returns the domain id.
    """
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"

    claim = socket.socket(socket.AF_UNIX)
    for domain in DOMAINS:
        if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
            continue
        try:
            claim.bind(f"\0siam_tracker_ros-domain-{domain}")  # An abstract name: it goes with the process.
        except OSError:
            continue
        _claims.append(claim)
        os.environ["ROS_DOMAIN_ID"] = str(domain)
        return domain
    raise RuntimeError(f"ROS domains {DOMAINS[0]} to {DOMAINS[-1]} are all taken")
