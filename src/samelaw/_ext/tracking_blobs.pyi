import numpy as np
from numpy.typing import NDArray

_Plane = NDArray[np.uint8]

def find_blobs(
    luma: _Plane,
    u: _Plane,
    v: _Plane,
    floor: _Plane,
    zones: _Plane,
    hue: tuple[float, float, float],
    least_chroma: int,
    floor_gain: int,
    least_white: int,
    occupied: _Plane,
    labels: _Plane,
    queue: NDArray[np.intc],
    blobs: NDArray[np.float64],
) -> int: ...
