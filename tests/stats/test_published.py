"""The authors' tracked clips of nine real models, a few to a cell."""

from collections import defaultdict

from support.subjects import DESIGNS, FAMILIES

from samelaw.families.levels import level_of
from samelaw.readings.read import read_clip
from samelaw.stats.clips import Clip
from samelaw.stats.headline import questions, table_one
from samelaw.stats.summary import summarise
from samelaw.world.scene_file import load_scene
from samelaw.world.trajectory import load_trajectory

EXPERIMENTS = {family: experiment for experiment, family in FAMILIES.items()}


def clips_by_experiment(published, model):
    found = defaultdict(list)
    for path in sorted(model.glob("*.csv")):
        name, _, seed = path.stem.rpartition("_s")
        if name.endswith("_neutral"):
            continue
        scene = load_scene(published / "scenes" / f"{name}.yaml")
        base = name.removesuffix("_bump")
        arm = "bump" if base != name else "base" if scene.family == "local_edit" else ""
        scene = scene.model_copy(update={"level": level_of(scene), "base": base, "arm": arm})
        trajectory = load_trajectory(path)
        readings = read_clip(trajectory, scene)
        clip = Clip(base, arm, int(seed), scene, 5.0, trajectory, readings, None)
        found[EXPERIMENTS[scene.family]].append(clip)
    return found


def test_a_few_real_clips_give_values_and_no_agreement(published):
    for model in sorted((published / "clips").iterdir()):
        clips = clips_by_experiment(published, model)
        rows = [row for name, each in clips.items() for row in summarise(DESIGNS[name], each)]
        table = table_one(rows)
        [straight] = [clip for clip in clips["tracks"] if clip.scene.level == "straight"]
        assert table["trend"].value == straight.get("trend_ratio")
        assert "too few scenes" in table["trend"].note
        assert "agrees" not in questions(rows).values()
