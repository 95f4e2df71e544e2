"""Which steps are profiled."""

from __future__ import annotations

import dataclasses
import enum


class ProfilerAction(enum.Enum):
    """What the profiler does during a step."""

    NONE = 0
    WARM_UP = 1
    RECORD = 2
    RECORD_AND_SAVE = 3


@dataclasses.dataclass(kw_only=True, frozen=True)
class schedule:
    """After `skip_first` steps, `repeat` cycles (0 is endless) of `wait`, `warmup` and `active` steps."""

    wait: int
    active: int
    warmup: int = 0
    repeat: int = 0
    skip_first: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not isinstance(value, int) or value < int(name == "active"):
                raise ValueError(
                    f"schedule: '{name}' must be an int of at least {int(name == 'active')}, got {value!r}"
                )

    def __call__(self, step: int) -> ProfilerAction:
        length = self.wait + self.warmup + self.active
        cycle, place = divmod(step - self.skip_first, length)
        if cycle < 0 or 0 < self.repeat <= cycle or place < self.wait:
            return ProfilerAction.NONE
        if place < self.wait + self.warmup:
            return ProfilerAction.WARM_UP
        return ProfilerAction.RECORD_AND_SAVE if place == length - 1 else ProfilerAction.RECORD
