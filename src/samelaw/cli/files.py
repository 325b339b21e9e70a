"""The commands that take ordinary paths."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from samelaw import api
from samelaw.errors import InputError
from samelaw.readings.catalogue import is_interval_end
from samelaw.readings.result import Value
from samelaw.vision.clip import TABLE_SUFFIXES, load_given_clip
from samelaw.vision.observation import Observation, has_record, record_path, save_observation
from samelaw.world.trajectory import save_trajectory


def simulate(arguments: Namespace) -> None:
    _check_table(arguments.out)
    trajectory = api.simulate(arguments.scene, fps=arguments.fps, duration=arguments.duration)
    with api.replacing(arguments.out) as draft:
        save_trajectory(trajectory, draft)
    if has_record(arguments.out):
        record_path(arguments.out).unlink()  # They were those of the table that is now gone.


def render(arguments: Namespace) -> None:
    api.render(
        arguments.scene,
        arguments.out,
        motion=arguments.motion,
        size=arguments.size,
        fps=arguments.fps,
        duration=arguments.duration,
    )


def track(arguments: Namespace) -> None:
    _check_table(arguments.out)
    if (record := record_path(arguments.out)).exists() and not has_record(arguments.out):
        raise InputError(f"{record}: the flags would overwrite it; name another file for the table")
    _check_overlay(arguments.overlay, arguments.video)
    scene = api.load_scene(arguments.scene)
    observation = api.track(arguments.video, scene, fps=arguments.fps)
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    save_observation(observation, arguments.out)
    if arguments.overlay:
        from samelaw.report.overlay import write_overlay

        with api.replacing(arguments.overlay) as draft:
            write_overlay(arguments.video, observation, scene, draft)
    _tell(arguments.video, observation)
    seen = observation.trajectory.visible
    print(
        f"The ball is in {seen.sum()} of {len(seen)} frames at {observation.fps:.4g} fps. "
        f"Its flags are in {record_path(arguments.out)}.",
        file=sys.stderr,
    )


def read(arguments: Namespace) -> None:
    if Path("conf/config.yaml").exists():
        from samelaw.study.settings.compose import load_plugins
        from samelaw.study.storage.workspace import Workspace

        load_plugins(Workspace.here())
    scene = api.load_scene(arguments.scene)
    clip = load_given_clip(arguments.clip, scene, arguments.fps)
    if isinstance(clip, Observation):
        _tell(arguments.clip, clip)
    readings = api.read(
        clip, scene, base=arguments.base, base_scene=arguments.base_scene, fps=arguments.fps
    )
    if arguments.json:
        print(json.dumps({**readings.values, "notes": readings.notes}))
        return
    values, width = readings.values, max(map(len, readings.values))
    for name, value in values.items():
        if is_interval_end(name, values):
            continue
        low, high = values.get(f"{name}_low"), values.get(f"{name}_high")
        interval = f"  [{_text(low)}, {_text(high)}]" if low is not None else ""
        text = f"–  ({readings.notes[name]})" if value is None else _text(value) + interval
        print(f"{name:<{width}}  {text}")


def _text(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(map(str, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _tell(video: Path, observation: Observation) -> None:
    flags = [f"{f.kind}: {f.part} from frame {f.frame}: {f.detail}" for f in observation.flags]
    for line in (*observation.notes, *flags):
        print(f"{video}: {line}", file=sys.stderr)


def _check_overlay(out: Path | None, video: Path) -> None:
    if out and out.suffix.lower() != ".mp4":
        raise InputError(f"{out}: the overlay is a video; name a .mp4 file")
    if out and out.exists() and out.samefile(video):
        raise InputError(f"{out}: is the video itself; name another file for the overlay")


def _check_table(out: Path) -> None:
    """A slip of the hand must not put a table in the place of a video or a scene."""
    if out.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{out}: the result is a table; name a .csv file")
    if out.is_dir():
        raise InputError(f"{out}: is a folder; name a .csv file")
