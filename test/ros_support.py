"""For tests over real DDS: our nodes as processes, and a node in this process that talks to them."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

rclpy = pytest.importorskip("rclpy", reason="needs ROS 2: run through tools/with-env")

from builtin_interfaces.msg import Time  # noqa: E402
from lifecycle_msgs.srv import ChangeState, GetState  # noqa: E402
from rcl_interfaces.srv import SetParameters  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.parameter import Parameter  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402
from std_msgs.msg import Header  # noqa: E402

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 60.0
"""Seconds to wait for something that must happen. A passing test never waits that long."""

_numbers = itertools.count()


def header(seconds, frame_id="camera"):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


class NodeProcess:
    """A Python process with ROS arguments, whose output is kept."""

    def __init__(self, command, namespace, parameters=None, remap=None, arguments=(), env=None):
        line = [sys.executable, *command, "--ros-args", "-r", f"__ns:={namespace}", *arguments]
        for name, value in (parameters or {}).items():
            line += ["-p", f"{name}:={value}"]
        for name, value in (remap or {}).items():
            line += ["-r", f"{name}:={value}"]
        self._output = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        self.process = subprocess.Popen(
            line, stdout=self._output, stderr=subprocess.STDOUT, cwd=ROOT, env={**os.environ, **(env or {})}
        )

    @property
    def log(self):
        return Path(self._output.name).read_text()

    def stop(self, number=signal.SIGINT):
        """Send a signal, and return the exit code."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.send_signal(signal.SIGCONT)
        try:
            self.stop()  # a kill would leave Fast DDS's files in /dev/shm
        finally:
            self.process.kill()
            if "PYTEST_CURRENT_TEST" in os.environ:
                print(self.log, end="", file=sys.stderr)  # pytest shows it when a test fails
            self._output.close()


class Probe:
    """A node in a namespace of its own, which is also that of the processes it starts and ends.

    Messages arrive only while `until`, or a method that waits, is running.
    """

    def __init__(self):
        self.namespace = f"/test_{os.getpid()}_{next(_numbers)}"
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self._context)
        self.executor = SingleThreadedExecutor(context=self._context)
        self.executor.add_node(self.node)
        self._processes, self._clients = [], {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.close()
        self.executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()

    def start(self, module, **options):
        """Run siam_tracker_ros.ros.<module>, or a list of Python's arguments, as a `NodeProcess`."""
        command = ["-m", f"siam_tracker_ros.ros.{module}"] if isinstance(module, str) else module
        self._processes.append(NodeProcess(command, self.namespace, **options))
        return self._processes[-1]

    def until(self, condition, timeout=PATIENCE):
        """Spin until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"still waiting after {timeout} s"
            self.executor.spin_once(0.02)
        return value

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def listen(self, kind, topic, qos=100, wait=True):
        """The list that a topic's messages go into, by default once the topic has a publisher."""
        received = []
        self.node.create_subscription(kind, topic, received.append, qos)
        if wait:
            self.until(lambda: self.node.count_publishers(topic))
        return received

    def publisher(self, kind, topic, qos=10, wait=True):
        """A publisher, by default once a subscriber has matched it."""
        publisher = self.node.create_publisher(kind, topic, qos)
        if wait:
            self.until(publisher.get_subscription_count)
        return publisher

    def call(self, kind, service, **fields):
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.until(self._clients[service].service_is_ready)
        future = self._clients[service].call_async(kind.Request(**fields))
        self.until(future.done)
        return future.result()

    def set_parameter(self, node, name, value):
        """The result, with `successful` and `reason`."""
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, f"{node}/set_parameters", parameters=[parameter]).results[0]

    def state(self, node):
        """A lifecycle node's state, such as "active". A node answers once it has started."""
        return self.call(GetState, f"{node}/get_state").current_state.label

    def transition(self, node, name):
        """Ask for a lifecycle transition by its constant's name, such as "activate". True if it was made."""
        transition = ChangeState.Request().transition
        transition.id = getattr(transition, f"TRANSITION_{name.upper()}")
        return self.call(ChangeState, f"{node}/change_state", transition=transition).success
