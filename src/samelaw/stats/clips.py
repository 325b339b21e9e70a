"""What a summary starts from: the clips of one subject, and the design that they belong to."""

from dataclasses import dataclass
from typing import Any

from samelaw.errors import InputError
from samelaw.readings.result import Readings
from samelaw.world.scene import Scene
from samelaw.world.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Clip:
    """One video, read.

    The arms of one scene share `base`. `duration` is the length asked of the model, in seconds.
    A refused video has no `readings`, and a bare trajectory no `size`.
    """

    base: str
    arm: str
    seed: int
    scene: Scene
    duration: float
    trajectory: Trajectory | None
    readings: Readings | None
    size: tuple[int, int] | None

    def get(self, reading: str) -> Any:
        """The value of a reading, or None."""
        return None if self.readings is None else self.readings.values.get(reading)

    @property
    def path(self) -> Trajectory:
        """The trajectory of a clip that is known to have one."""
        if self.trajectory is None:
            raise InputError(f"{self.scene.name}, seed {self.seed}: the clip has no trajectory")
        return self.trajectory

    @property
    def length(self) -> float:
        """From the first frame to the last, whatever length was asked for."""
        return float(self.path.t[-1] - self.path.t[0])

    @property
    def readable(self) -> bool:
        """Whether its dynamics may be read. A bare trajectory's may."""
        return self.readings is not None and self.get("readable") is not False

    @property
    def trackable(self) -> bool:
        """Whether it is readable and shows the ball in half of its frames."""
        return self.readable and bool(self.get("trackable"))

    @property
    def reached(self) -> bool:
        """Whether it is trackable and its ball gets to where the main reading is taken."""
        return self.trackable and bool(self.get("reached"))


@dataclass(frozen=True)
class Design:
    """An experiment's arms and analyses. One without arms has the single arm "".

    `paired_by_seed` says that the model reproduces a seed, so that two arms with one seed differ
    only by the intervention. Otherwise the arms are independent samples.
    """

    experiment: str
    arms: tuple[str, ...] = ("",)
    reference: str = ""
    analyses: tuple[str, ...] = ()
    paired_by_seed: bool = True

    def __post_init__(self) -> None:
        if self.reference not in self.arms:
            raise InputError(
                f"experiment {self.experiment}: the reference {self.reference!r} is not among "
                f"the arms {list(self.arms)}"
            )

    @property
    def other_arms(self) -> tuple[str, ...]:
        """The arms that are compared with the reference."""
        return tuple(arm for arm in self.arms if arm != self.reference)
