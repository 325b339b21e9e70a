import numpy as np
from numpy.typing import NDArray

type _Bytes = NDArray[np.uint8]
type _Floats = NDArray[np.float32]
type _Window = tuple[int, int, int, int]

class Painter:
    def __init__(
        self,
        stage: dict[str, float | dict[str, float]],
        empty: _Bytes,
        surfaces: NDArray[np.int16],
        radiances: _Floats,
        levels: _Bytes,
    ) -> None: ...
    def paint(
        self, picture: _Bytes, centres: _Floats, gain: float, window: _Window, outline: _Window
    ) -> None: ...

def resample(
    picture: _Bytes,
    first_column: NDArray[np.intc],
    across: _Floats,
    first_row: NDArray[np.intc],
    down: _Floats,
    canvas: _Bytes,
    window: _Window,
) -> None: ...
def to_yuv(canvas: _Bytes, luma: _Bytes, blue: _Bytes, red: _Bytes, window: _Window) -> None: ...
