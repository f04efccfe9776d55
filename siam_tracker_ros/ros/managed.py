"""The base of our nodes, and the main function that runs one."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from ..errors import InputError
from ..settings import Settings, setting
from .parameters import Parameters


@dataclass(frozen=True)
class StartSettings(Settings):
    autostart: bool = setting(True, "Configure and activate at the start, without a lifecycle manager.")


class ManagedNode(LifecycleNode):
    """A lifecycle node that starts by itself. A subclass fills in the four steps that it needs.

    An error in `configure` or `activate` is logged and fails the transition. On any way out,
    `deactivate` and `cleanup` run while publishing still works.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.configured = self.active = False
        self.parameters = Parameters(self, lambda: self.configured)
        self._start = self.parameters.declare(StartSettings)
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.every(0.25, lambda: None)  # Python handles a signal only when the executor wakes

        # rclpy raises out of the executor when asked for a transition that the state does not have.
        change_state = self._service_change_state.callback

        def change_state_or_refuse(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                return response

        self._service_change_state.callback = change_state_or_refuse

    def configure(self) -> None:
        """Load what the node needs."""

    def activate(self) -> None:
        """Start to work."""

    def deactivate(self) -> None:
        """Stop working."""

    def cleanup(self) -> None:
        """Let go of what `configure` loaded."""

    def every(self, seconds: float, callback: Callable[[], None]) -> Timer:
        """A timer that goes on when simulated time stands still or jumps."""
        return self.create_timer(seconds, callback, clock=self._steady_clock)

    def start(self) -> bool:
        """Report misspelt parameters and, with `autostart`, become active. False if that failed."""
        for sentence in self.parameters.misspelt():
            self.get_logger().warning(sentence)
        if not self._start.value.autostart:
            return True
        return all(
            step() == TransitionCallbackReturn.SUCCESS
            for step in (self.trigger_configure, self.trigger_activate)
        )

    def stop(self) -> None:
        if self.active:
            self._step(self.deactivate, active=False)
        if self.configured:
            self._step(self.cleanup, configured=False)

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._step(self.configure, configured=True)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._step(self.activate, active=True)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._step(self.deactivate, active=False)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._step(self.cleanup, configured=False)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        return TransitionCallbackReturn.SUCCESS

    def _step(self, step: Callable[[], None], **flags: bool) -> TransitionCallbackReturn:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(f"cannot {step.__name__}: {describe(error)}")
            return TransitionCallbackReturn.FAILURE
        vars(self).update(flags)
        return TransitionCallbackReturn.SUCCESS


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def run(make_node: Callable[[], ManagedNode]) -> None:
    """Run a node until SIGINT or SIGTERM, which exit with 0. A failed start exits with 1."""

    def on_signals(handler: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

    node, stopping = None, threading.Event()
    try:
        on_signals(signal.default_int_handler)  # loading can take long, so a signal interrupts it
        try:  # rclpy's own handlers would end the context before a node could publish its last message
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except RuntimeError as error:  # a bad argument or parameter file
            raise InputError(str(error)) from None
        node = make_node()
        if not node.start():
            sys.exit(1)
        on_signals(lambda *_: stopping.set())
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopping.is_set():
            executor.spin_once()
    except KeyboardInterrupt:
        pass
    except InputError as error:
        get_logger("siam_tracker_ros").error(f"cannot start: {error}")
        sys.exit(1)
    finally:
        on_signals(signal.SIG_IGN)  # under `ros2 launch`, Ctrl-C arrives twice
        if node is not None:
            node.stop()
            node.destroy_node()
        rclpy.try_shutdown()
