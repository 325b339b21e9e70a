from samelaw._ext.stage import Stage
from samelaw.world.base import Array

def run(
    stage: Stage, laws: Array, starts: Array, duration: float
) -> list[tuple[Array, Array, float]]:
    """Segments, events and the least normal force, for each row of `laws` and `starts`.

    The columns of laws and starts are named in integrator.pyx, those of events in integrator.pxd,
    and those of segments in stage.pxd.
    """
