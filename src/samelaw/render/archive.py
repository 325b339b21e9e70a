"""The one-file format of stills and backdrops: a ZIP of a JSON header and arrays."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from samelaw.errors import InputError

FORMAT = 1


def write_archive(
    path: Path | str, kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """8-bit pictures go in as PNG. Equal contents give equal bytes: no entry carries a date."""
    with zipfile.ZipFile(path, "w") as archive:
        text = json.dumps({"kind": kind, "format": FORMAT, **header})
        archive.writestr(zipfile.ZipInfo("header.json"), text)
        for name, array in arrays.items():
            if array.dtype == np.uint8:
                png = cv2.imencode(".png", array[..., ::-1], [cv2.IMWRITE_PNG_COMPRESSION, 3])[1]
                archive.writestr(zipfile.ZipInfo(f"{name}.png"), png.tobytes())
            else:
                stream = io.BytesIO()
                np.save(stream, array)
                entry = zipfile.ZipInfo(f"{name}.npy")
                archive.writestr(entry, stream.getvalue(), zipfile.ZIP_DEFLATED, 3)


def is_current_archive(path: Path, kind: str) -> bool:
    """Whether `path` is a complete archive of `kind` in this version's format."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("header.json"))
        return bool((header["kind"], header["format"]) == (kind, FORMAT))
    except OSError, KeyError, ValueError, zipfile.BadZipFile:
        return False


def read_archive(path: Path | str, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and the arrays."""
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("header.json"))
            found = header["kind"], header["format"]
            names = [name for name in archive.namelist() if name != "header.json"]
            arrays = {Path(name).stem: _decoded(name, archive.read(name)) for name in names}
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: not a readable {kind} ({error}); delete it to render it again"
        ) from None
    if found != (kind, FORMAT):
        raise InputError(
            f"{path}: a {found[0]} of format {found[1]}, where a {kind} of format {FORMAT} is "
            "needed; render it again"
        )
    return header, arrays


def _decoded(name: str, data: bytes) -> NDArray[Any]:
    if name.endswith(".npy"):
        return np.asarray(np.load(io.BytesIO(data)))
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if picture is None:
        raise ValueError(f"{name} is damaged")
    return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
