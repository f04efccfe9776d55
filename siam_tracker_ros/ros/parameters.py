"""ROS parameters made from the fields of `Settings` dataclasses."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..errors import InputError
from ..settings import Settings

S = TypeVar("S", bound=Settings)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclasses.dataclass
class Group(Generic[S]):
    """Parameters that are checked together. `value` always holds the settings in force."""

    value: S
    on_change: Callable[[S], None] | None
    fixed: bool

    def updated(self, parameters: Mapping[str, Parameter]) -> S:
        changes = {}
        for name, current in dataclasses.asdict(self.value).items():
            if name in parameters:
                value, kind = parameters[name].value, type(current)
                if type(value) is not kind and (kind, type(value)) != (float, int):
                    raise InputError(f"{name} must be {_KINDS[kind]}, not {value!r}")
                changes[name] = kind(value)
        return dataclasses.replace(self.value, **changes)


class Parameters:
    """A node's groups of parameters. A change takes effect whole, or is refused with its reason."""

    def __init__(self, node: Node, is_configured: Callable[[], bool]) -> None:
        self._node, self._is_configured = node, is_configured
        self._given: dict[str, Parameter] = node._parameter_overrides  # rclpy has no public way to them
        self._groups: list[Group[Any]] = []
        node.add_on_set_parameters_callback(self._change)

    def declare(
        self, settings: type[S], on_change: Callable[[S], None] | None = None, fixed: bool = False
    ) -> Group[S]:
        """Declare one parameter for each field. A `fixed` group changes only while unconfigured."""
        group = Group(settings(), on_change, fixed)
        group.value = group.updated(self._given)
        for item in dataclasses.fields(settings):
            value = getattr(group.value, item.name)
            # Dynamic typing lets a user write 2 for 2.0; `Group.updated` checks the types.
            descriptor = ParameterDescriptor(description=item.metadata["description"], dynamic_typing=True)
            low, high = item.metadata["low"], item.metadata["high"]
            if low is not None and isinstance(value, float):
                ends = FloatingPointRange(from_value=float(low), to_value=float(high))
                descriptor.floating_point_range = [ends]
            elif low is not None:
                descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high), step=1)]
            self._node.declare_parameter(item.name, value, descriptor, ignore_override=True)
        self._groups.append(group)
        return group

    def misspelt(self) -> list[str]:
        """A sentence for each parameter that was given at the start and does not exist."""
        known = list(self._node.get_parameters_by_prefix(""))
        return [
            f"unknown parameter {name!r} is ignored"
            + "".join(f"; did you mean {near!r}?" for near in difflib.get_close_matches(name, known, 1))
            for name in self._given
            if name not in known
        ]

    def _change(self, parameters: list[Parameter]) -> SetParametersResult:
        by_name = {parameter.name: parameter for parameter in parameters}
        try:
            changed = [
                (group, new) for group in self._groups if (new := group.updated(by_name)) != group.value
            ]
            if any(group.fixed for group, _ in changed) and self._is_configured():
                raise InputError(f"{', '.join(by_name)} can change only while the node is unconfigured")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        for group, new in changed:
            group.value = new
            if group.on_change:
                group.on_change(new)
        return SetParametersResult(successful=True)
