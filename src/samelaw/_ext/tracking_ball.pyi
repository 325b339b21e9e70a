import numpy as np
from numpy.typing import NDArray

_Plane = NDArray[np.uint8]

def gather_chroma(
    luma: _Plane,
    u: _Plane,
    v: _Plane,
    backdrop: NDArray[np.int8],
    zones: _Plane,
    hue: tuple[float, float, float],
    white: tuple[float, float, float],
    backdrop_gain: float,
    centre: tuple[float, float],
    to_radii: tuple[float, float, float, float],
    streak: tuple[float, float],
    reach: float,
    masked: bool,
    samples: NDArray[np.float32],
) -> int: ...
def gather_luma(
    luma: _Plane,
    cells: NDArray[np.float32],
    centre: tuple[float, float],
    to_radii: tuple[float, float, float, float],
    disc: NDArray[np.float64],
    brightest_board: float,
    least_contrast: float,
    samples: NDArray[np.float32],
) -> int: ...
