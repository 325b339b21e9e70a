"""Takes a sample of everything that samelaw stores: `python tests/stored/take_sample.py NAME`.

Add one whenever a format changes, and keep the old ones. The sample's "model" copies a synthetic
control's video. To keep it small, its first frame is cut to a few pixels afterwards.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from PIL import Image

from samelaw import api
from samelaw.render.still import Still
from samelaw.study.generation.journal import Journal, State
from samelaw.study.storage.digests import file_digest
from samelaw.study.storage.store import Store, read_record
from samelaw.study.team.start import start_study
from samelaw.world.scene_file import save_scene

SCENES = "ramp_30", "chute_0", "local_edit_a06_x50_null_edit", "deflector_regular_00"
PARAMS = """\
subjects: [kept]
experiments: [ramps]
overrides: [render=draft, duration=1.5, scenes.folder=scenes, 'model.canvas=[416,240]']
"""
SUBJECTS = """\
kept:
  - model=own
  - backend=command
  - backend.revision=1
  - backend.weights=[weights.bin]
  - backend.argv=[sh,-c,'cp clip.mp4 "$0"','{out}','{image}','{prompt}','{seed}']
"""
KEPT = "params.yaml", "subjects.yaml", "scenes", "ledger", "store/kept", "data/tracks"


def take_sample(sample):
    start_study(Path.cwd())
    Path("scenes").mkdir()
    for name in SCENES:
        save_scene(api.load_scene(name), f"scenes/{name}.yaml")
    Path("params.yaml").write_text(PARAMS)
    Path("subjects.yaml").write_text(SUBJECTS)
    Path("weights.bin").write_text("weights")
    os.environ["SAMELAW_STORE"] = str(Path("store").absolute())
    subprocess.run(["samelaw", "run", "model=oracle", "only=generate"], check=True)
    shutil.copy(next(Path("store").glob("cache/videos/*/*.mp4")), "clip.mp4")
    Path("params.yaml").write_text(PARAMS)
    subprocess.run(["dvc", "repro", "read"], check=True)

    journal = Journal(Store.default())
    names = dict.fromkeys(("ticket", "key", "label", "subject", "study", "maker"), "sample")
    with journal.held():
        attempt = journal.write(**names, cost=0.5, state=State.SENDING)
    journal.update(attempt, state=State.OPEN, task={"id": "task-1"})
    [frame] = Path("store/kept/frames").iterdir()
    still, cut = Still.load(frame / "still.npz"), (slice(0, 9), slice(0, 16))
    pictures = {"first_frame": still.first_frame[cut], "empty": still.empty[cut]}
    replace(still, **pictures, surfaces=still.surfaces[:, :9, :16]).save(frame / "still.npz")
    Image.fromarray(pictures["first_frame"]).save(frame / "first_frame.png")
    record = read_record(frame)
    record["digests"] = {"first_frame.png": file_digest(frame / "first_frame.png")}
    (frame / "record.json").write_text(json.dumps(record, indent=1))
    for name in (*KEPT, "data/readings/kept.json"):
        (sample / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if Path(name).is_dir() else shutil.copy)(name, sample / name)


if __name__ == "__main__":
    destination = Path(__file__).absolute().with_name(sys.argv[1])
    destination.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        take_sample(destination)
