"""What identifies a first frame, whichever renderer draws it."""

from typing import Any

from samelaw.render.look import Look
from samelaw.study.storage.digests import digest
from samelaw.world.scene import Scene

LABEL_FIELDS = {"format", "name", "family", "level", "base", "arm", "ensemble_key", "design"}


def geometry(scene: Scene) -> dict[str, Any]:
    """What a first frame shows. Defaults are left out, so that a new field changes no key."""
    return scene.model_dump(mode="json", exclude=LABEL_FIELDS, exclude_defaults=True)


def compute_frame_identity(
    scene: Scene, look: Look, edition: int, base: Scene | None, image_digest: str | None = None
) -> str:
    """`base` is the scene that the frame is patched into. An image replaces the rendering."""
    if image_digest:
        return digest(geometry(scene), image_digest)
    base_identity = base and compute_frame_identity(base, look, edition, None)
    return digest(geometry(scene), look.model_dump(exclude_defaults=True), edition, base_identity)
