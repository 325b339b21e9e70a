import numpy as np
from numpy.typing import NDArray

def rasterise(
    planes: NDArray[np.float64],
    rows: NDArray[np.intc],
    values: NDArray[np.float32],
    means: NDArray[np.float32],
    layers: NDArray[np.float32],
) -> None: ...
