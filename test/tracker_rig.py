"""The tracker node as a process, with a camera and an operator on the other side of DDS."""

import functools

from ros_support import header  # first, since it skips the importing test where there is no ROS

# isort: split
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from siam_tracker_ros.geometry import overlap
from siam_tracker_ros.ros.messages import to_box, to_detection, to_image
from siam_tracker_ros.simulation import Scene, SceneOptions

SMALL = {"model": "cafsn-lite", "device": "cpu", "threads": 1}


@functools.cache
def view(index, width=640, height=480):
    """Frame `index` of a short, easy scene, with `image` and the true `box`."""
    return _scene(width, height).view(index / 30)


@functools.cache
def _scene(width, height):
    return Scene(SceneOptions(width=width, height=height, look_alikes=0, hide_for=0.0))


def is_on(answer, box):
    """Whether the answer holds one detection, and that on the box."""
    return len(answer.detections) == 1 and overlap(to_box(answer.detections[0]), box) > 0.4


class Rig:
    def __init__(self, probe, command="tracker_node", parameters=None, **options):
        self.probe, self.clock, self.camera = probe, 100.0, None
        self.answers = []
        self.answers_to = probe.node.create_subscription(
            Detection2DArray, "tracker/detections", self.answers.append, 100
        )
        self.singles = probe.listen(Detection2D, "tracker/detection", wait=False)
        self._diagnostics = probe.listen(DiagnosticArray, "/diagnostics", wait=False)
        self.boxes = probe.publisher(Detection2D, "tracker/init_box", wait=False)
        self.node = probe.start(command, parameters={**SMALL, **(parameters or {})}, **options)

    def connect(self, topic="image", qos=10, compressed=False):
        """Start the camera, or start it again, and wait until the node subscribes with its reliability."""
        if self.camera:
            self.probe.node.destroy_publisher(self.camera)
        self.camera = self.probe.publisher(CompressedImage if compressed else Image, topic, qos, wait=False)

        def matched():
            assert self.node.process.poll() is None, self.node.log
            found = [
                info.qos_profile.reliability
                for info in self.probe.node.get_subscriptions_info_by_topic(topic)
            ]
            return found == [self.camera.qos_profile.reliability] and self.camera.get_subscription_count()

        self.probe.until(matched)
        return self

    def tick(self, seconds=1 / 30):
        """The next frame's header."""
        self.clock += seconds
        return header(self.clock)

    def answer(self, image, stamp=None):
        """Send a picture or a message, and wait for the node's answer to it."""
        if not hasattr(image, "header"):
            image = to_image(image, self.tick() if stamp is None else header(stamp))
        before = len(self.answers)
        self.camera.publish(image)
        return self.probe.until(lambda: [a for a in self.answers[before:] if a.header == image.header])[0]

    def settle(self, make=lambda head: to_image(view(0).image, head)):
        """Send frames until one is answered: the two ends of a topic do not match at the same moment."""
        self.answers.clear()
        sent = []

        def answered():
            sent.append(self.tick())
            self.camera.publish(make(sent[-1]))
            self.probe.spin(0.05)
            return any(answer.header in sent for answer in self.answers)

        self.probe.until(answered)
        return self

    def select(self, box, name="", stamp=0.0, label=""):
        self.probe.until(self.boxes.get_subscription_count)
        self.boxes.publish(to_detection(box, header(stamp), name, label=label))

    def answer_until(self, condition, image):
        """Repeat a picture until its answer meets the condition: topics have no order among themselves."""
        return self.probe.until(lambda: condition(answer := self.answer(image)) and answer)

    def lock_on(self):
        """Forget all targets, and track the scene's from its first frame."""
        assert self.probe.call(Trigger, "tracker/reset").success
        self.answer(view(0).image)
        self.select(view(0).box)
        self.answer_until(lambda answer: answer.detections, view(0).image)
        return self

    def still_tracks(self):
        return is_on(self.answer(view(1).image), view(1).box)

    def status(self, condition=lambda status: True):
        """The next diagnostics that meet the condition, as a dict that has `level` and `message` too."""
        self._diagnostics.clear()

        def found():
            for array in self._diagnostics:
                for entry in array.status:
                    status = {value.key: value.value for value in entry.values}
                    status.update(level=entry.level, message=entry.message)
                    if entry.name == f"{self.probe.namespace}/tracker" and condition(status):
                        return status

        return self.probe.until(found)

    def logged(self, text):
        return self.probe.until(lambda: text in self.node.log)
