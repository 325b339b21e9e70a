import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]

def fit_disc(
    samples: NDArray[np.float32], expected: _Array, spread: _Array, fitted: _Array
) -> tuple[float, float]: ...
