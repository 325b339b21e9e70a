"""One clip with its scene and law, and the intermediate results that its readings share."""

from dataclasses import dataclass
from functools import cached_property

from samelaw.readings.contacts import Route, trace_route
from samelaw.readings.reference import Reference, Timing, reference, timing
from samelaw.readings.run import Run, first_run
from samelaw.readings.seen import Seen
from samelaw.world.law import Law
from samelaw.world.path import CentrePath, centre_path
from samelaw.world.scene import Scene


@dataclass(frozen=True, eq=False)
class Take:
    scene: Scene
    law: Law
    seen: Seen
    intervals: bool

    @cached_property
    def path(self) -> CentrePath:
        return centre_path(self.scene)

    @cached_property
    def physical(self) -> Reference:
        return reference(self.scene, self.law)

    @cached_property
    def run(self) -> Run:
        return first_run(self.seen)

    @cached_property
    def timing(self) -> Timing:
        """Raises NoValue if the ball goes too short a way."""
        return timing(self.run, self.physical, self.seen.noise)

    @cached_property
    def route(self) -> Route:
        return trace_route(self.seen)

    def with_intervals(self, *names: str) -> list[str]:
        """The names, followed by those of their intervals' ends if intervals are wanted."""
        ends = ("low", "high") if self.intervals else ()
        return [*names, *(f"{name}_{end}" for name in names for end in ends)]
