"""One scene or one still on its own, as the study in the current folder would make it."""

from samelaw.study.planning.scenes import Photograph, ScenePool
from samelaw.study.settings.compose import compose
from samelaw.study.storage.workspace import Workspace
from samelaw.world.scene import Scene
lazy from samelaw.render.still import Still


def named_scene(name: str) -> Scene:
    workspace = Workspace.here()
    return ScenePool(compose(workspace, ["experiment=all"]), workspace.store).named(name)


def still_of(scene: Scene) -> Still:
    """The scene's still. A built-in arm's is patched into its base's, as it is in a study."""
    from samelaw.study.planning.frames import STILL, Drawing, draw_frames, frame_entry

    workspace = Workspace.here()
    config = compose(workspace, ["experiment=all"])
    pool = ScenePool(config, workspace.store)
    bases = pool.family(scene.family) if scene.base and pool.has(scene.family) else []
    setting = scene.base, scene.board, scene.camera
    base = next((each for each in bases if (each.name, each.board, each.camera) == setting), None)
    image = None
    if scene.first_frame:
        base, image = scene, Photograph.of(scene.first_frame)
    patched = Drawing(base, config.render, config.edition) if base else None
    drawing = Drawing(scene, config.render, config.edition, patched, image)
    key = draw_frames(workspace, {"": [drawing]}, config.workers)[""][drawing.identity]
    return Still.load(frame_entry(workspace, key) / STILL)
