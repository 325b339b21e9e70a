from samelaw.world.base import Array

def integrate(
    table: Array,
    rate: float,
    lag: float,
    speed: float,
    least_speed: float,
    has_stop: bool,
    step: float,
    count: int,
) -> Array:
    """Arc lengths at times 0, step, … count × step, from s = 0 and v = `speed`.

        ds/dt = pace(s) v
        dv/dt = pace(s) (push(s(t - lag)) - sign(v) drag(s) - rate v)

    The rows of `table` are s, increasing, and push, drag and pace, which keep their end values
    beyond it. Once v has reached a positive `least_speed`, it never falls below it again.
    """
