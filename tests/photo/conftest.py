from functools import cache
from types import SimpleNamespace

import pytest
from support import builds, scenes

from samelaw import api


@pytest.fixture(scope="session")
def photographed(tmp_path_factory):
    """Builds, photographs and measures a scene, once for each name and seed."""
    folder = tmp_path_factory.mktemp("photographs")

    @cache
    def made(name, seed):
        design = scenes.scene(name)
        built = builds.build(design, seed)
        shot = builds.shot(built, seed)
        pixels = builds.picture(built, shot)
        image = builds.save(pixels, shot, folder / f"{name}_{seed}.jpg", orientation=6)
        out = folder / f"built_{name}_{seed}" / f"{name}.yaml"
        measured = api.photo(image, design, out, board_width_mm=built.board_width_mm)
        return SimpleNamespace(
            design=design,
            built=built,
            shot=shot,
            pixels=pixels,
            image=image,
            out=out,
            measured=measured,
        )

    return made
