"""Starts the tracker and the follower. It also takes every argument of tracker.launch.py."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

SHARE = get_package_share_path("siam_tracker_ros")
VEHICLES = {
    path.stem.removeprefix("follower_"): path for path in sorted(SHARE.glob("config/follower_*.yaml"))
}
PARAMETERS = {"distance": float, "camera_tilt": float, "use_sim_time": bool}


def follower(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    files = [VEHICLES.get(given["vehicle"]), given["params_file"] and Path(given["params_file"]).expanduser()]
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in PARAMETERS.items()
        if given[name]
    }
    node = Node(
        package="siam_tracker_ros",
        executable="follower_node",
        namespace=given["namespace"] or None,
        parameters=[*filter(None, files), parameters],
        remappings=[("detections", "tracker/detections"), ("camera_info", given["camera_info_topic"])],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "vehicle",
                default_value="none",
                choices=["none", *VEHICLES],
                description="Who gets the commands besides follower/cmd_vel.",
            ),
            DeclareLaunchArgument(
                "distance",
                default_value="",
                description="Metres to keep, given depth or target_height; else the first apparent size.",
            ),
            IncludeLaunchDescription(str(SHARE / "launch" / "tracker.launch.py")),
            OpaqueFunction(function=follower),
        ]
    )
