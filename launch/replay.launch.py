"""Plays a bag through the tracker node on simulated time, and ends with the bag."""

from ament_index_python.packages import get_package_share_path
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnProcessExit
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PARAMETERS = {
    "bag": (str, "The bag's folder or file: MCAP, SQLite or ROS 1."),
    "image_topic": (str, "The bag's image topic, if it has several."),
    "depth_topic": (str, "The bag's depth images, aligned with image_topic."),
    "init_topic": (str, "The bag's topic of first boxes; by default its init_box."),
    "box": (str, "x,y,w,h on the first frame, in place of the recorded boxes."),
    "rate": (float, "The speed, as a multiple of real time; 0 is as fast as possible."),
    "every_frame": (bool, "false lets a slow tracker drop frames, as it would in flight."),
}


def player_and_tracker(context: LaunchContext) -> list:
    given = context.launch_configurations
    parameters = {
        name: ParameterValue(given[name] if kind is str else LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in PARAMETERS.items()
        if given[name]
    }
    player = Node(
        package="siam_tracker_ros",
        executable="bag_player",
        namespace=given.get("namespace") or None,
        parameters=[parameters],
        output="screen",
    )
    source = get_package_share_path("siam_tracker_ros") / "launch" / "tracker.launch.py"
    inputs = {
        "image_topic": "replay/image",
        "depth_topic": "replay/depth",
        "image_transport": "raw",
        "use_sim_time": "true",
    }
    return [
        player,
        IncludeLaunchDescription(PythonLaunchDescriptionSource(str(source)), launch_arguments=inputs.items()),
    ]


def generate_launch_description() -> LaunchDescription:
    """`model`, `weights`, `device`, `params_file` and `namespace` go on to tracker.launch.py."""
    declared = [
        DeclareLaunchArgument(name, default_value=None if name == "bag" else "", description=text)
        for name, (_, text) in PARAMETERS.items()
    ]
    end_together = RegisterEventHandler(OnProcessExit(on_exit=[Shutdown()]))
    return LaunchDescription([*declared, end_together, OpaqueFunction(function=player_and_tracker)])
