"""The tracker's settings: one set for every model and all footage."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import InputError
from ..settings import Settings, setting


@dataclass(frozen=True)
class TrackingOptions(Settings):
    long_term: bool = setting(
        True, "Memory, motion, the lost state and the search; off is the papers' inference"
    )
    window: float = setting(0.35, "Weight of the cosine window that favours the expected place", 0.0, 0.9)
    penalty: float = setting(0.05, "Penalty on a change of size or shape", 0.0, 2.0)
    size_rate: float = setting(
        0.4, "Share of a measured change of size that a confident frame takes over", 0.0, 1.0
    )
    momentum: float = setting(0.8, "Share of the target's velocity that predicts its next place", 0.0, 1.0)
    coast: int = setting(4, "Frames in a row that optical flow may follow without the network", 0, 10)
    memory: float = setting(0.6, "Weight of the memory against the network in choosing the place", 0.0, 1.0)
    recall: bool = setting(
        True, "Keep the last sure view, for when the first template fails and for the search"
    )
    colours: float = setting(1.0, "Weight of the target's colours in the score", 0.0, 2.0)
    correct_size: bool = setting(True, "Undo the error in size that the network makes on the first box")
    learning_rate: float = setting(0.03, "Share of the memory and the colours that a frame renews", 0.0, 0.3)
    learn_above: float = setting(0.25, "The score that a frame needs to enter the memory", 0.0, 1.0)
    lose_below: float = setting(0.12, "A score below this loses the target", 0.0, 1.0)
    patience: int = setting(2, "Frames in a row that may fall below that before it counts as lost", 0, 100)
    find_above: float = setting(0.5, "The score that takes a lost target back near where it was", 0.0, 1.0)
    find_far_above: float = setting(0.75, "The score that takes it back anywhere else", 0.0, 1.0)
    give_up_after: float = setting(
        60.0, "Seconds lost after which the search ends; 0 for never", 0.0, 86_400.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lose_below > min(self.find_above, self.find_far_above):
            raise InputError("lose_below must not be above find_above or find_far_above")
