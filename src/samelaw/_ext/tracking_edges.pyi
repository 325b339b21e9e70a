import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]

def find_edges(
    luma: NDArray[np.uint8],
    homography: _Array,
    probes: _Array,
    edges: _Array,
    reach: float,
    black: float,
    white: float,
    hidden: tuple[float, float, float],
) -> int: ...
def fit_motion(
    design: _Array, edges: _Array, stiffness: _Array, rest: _Array, tolerance: float, motion: _Array
) -> tuple[float, int]: ...
def outline_change(
    probes: _Array, edges: _Array, pose: tuple[float, float, float], totals: _Array
) -> tuple[float, float, float, float]: ...
