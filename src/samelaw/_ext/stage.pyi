from samelaw.world.base import Array

class Stage:
    def __init__(
        self,
        nodes: Array,
        bodies: Array,
        has_stop: bool,
        radius: float,
        rolling_radius: float,
        spin_per_speed: float,
    ) -> None:
        """Rows of `nodes`, two or more: s, x, y, cos, sin, curvature, with s and x increasing.

        Rows of `bodies`: kind, x, y, cos, sin, half length, half width, number.
        """

    def sample(self, segments: Array, times: Array) -> Array:
        """Rows x, y, vx, vy, spin and s, with a column for each time, from a motion's segments."""
