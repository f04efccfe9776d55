"""Starts the tracker node. An argument that is left empty leaves the choice to `params_file`."""

import posixpath
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PARAMETERS = {
    "model": (str, "The model's name; `siam-tracker models` lists them."),
    "weights": (str, "A safetensors file to use in place of the model's own weights."),
    "device": (str, "auto, cpu, cuda or cuda:N."),
    "image_transport": (str, "raw or compressed."),
    "target_height": (float, "The target's height in metres, which gives its range without depth images."),
    "camera_tilt": (float, "Degrees that the camera looks below the horizon."),
    "use_sim_time": (bool, "Take the time from /clock."),
}


def tracker(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    shipped = get_package_share_path("siam_tracker_ros") / "config" / "tracker.yaml"
    params_file = Path(given["params_file"] or shipped).expanduser()
    if not params_file.is_file():  # launch_ros would go on without it
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    parameters = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, (kind, _) in PARAMETERS.items()
        if given[name]
    }
    image = given["image_topic"].removesuffix("/compressed")
    if image != given["image_topic"]:
        parameters.setdefault("image_transport", ParameterValue("compressed"))
    camera_info = given["camera_info_topic"] or posixpath.join(posixpath.dirname(image), "camera_info")
    given["camera_info_topic"] = camera_info  # for a launch file that includes this one
    node = Node(
        package="siam_tracker_ros",
        executable="tracker_node",
        namespace=given["namespace"] or None,
        parameters=[params_file, parameters],
        remappings=[("image", image), ("camera_info", camera_info), ("depth", given["depth_topic"])],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        ("image_topic", "image", "The camera's images. A name that ends in /compressed is read as such."),
        ("camera_info_topic", "", "The camera's calibration; by default camera_info beside image_topic."),
        ("depth_topic", "depth", "Depth images that are aligned with image_topic."),
        ("params_file", "", "A YAML file of parameters; by default the package's config/tracker.yaml."),
        ("namespace", "", "The node's namespace."),
        *((name, "", text) for name, (_, text) in PARAMETERS.items()),
    ]
    declared = [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=tracker)])
