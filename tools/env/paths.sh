# Sets $root and $venv. Each sourced ROS distribution has its own environment, and so have the wheels.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
venv=$root/.venv${ROS_DISTRO:+-$ROS_DISTRO}
