"""Parses the command line. A command's code is imported only when it runs, to keep --help fast."""

import argparse
import atexit
import gc
import importlib
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from samelaw.errors import InputError

SCENE = "a scene file, or the name of a built-in scene"
TRUE_RATE = "the video's true frame rate, in place of the one in its file"
OVERRIDES = "Hydra overrides, such as model=cruise experiment=tracks preset=quick"
STAGES = ("fingerprint", "scenes", "frames", "plan", "generate", "track", "read", "report")


def _size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d+)\s*[xX×]\s*(\d+)", text):
        return int(match[1]), int(match[2])
    raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 832x480")


def _folder(text: str) -> Path:
    if re.match(r"[+~]*[\w.]+=", text):
        raise argparse.ArgumentTypeError(f"{text} is an override; name the folder before it")
    return Path(text)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # As slow as all the rest of --help.

        print(f"samelaw {version('samelaw')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="samelaw",
        description="Tells whether a video generator follows a physical law or only imitates one.",
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(handler=(module, name.replace("-", "_")))
        return added

    init = command("init", "sharing", "start a study: Git, DVC, its stages and its settings")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--subdir", action="store_true", help="use the Git repository around DIR")

    run = command("run", "studies", "one run or a sweep, through to a report")
    run.add_argument("-m", "--multirun", action="store_true", help="sweep comma-separated values")
    run.add_argument("--cfg", choices=["job", "hydra", "all"], help="only print the configuration")
    run.add_argument("overrides", nargs="*", help=OVERRIDES)
    run.epilog = (
        "model=folder clips=DIR measures videos made elsewhere. subject=NAME names the results. "
        "A paid model needs budget=AMOUNT and price=AMOUNT. --cfg job shows every setting."
    )

    plan = command("plan", "spending", "what a run would generate and cost; spends nothing")
    plan.add_argument("-m", "--multirun", action="store_true", help="sweep comma-separated values")
    plan.add_argument("--json", action="store_true", help="print JSON")
    plan.add_argument("overrides", nargs="*", help=f"{OVERRIDES}; default: the study's subjects")

    tasks = command("tasks", "spending", "list or settle the tasks that have no video yet")
    tasks.add_argument(
        "action",
        nargs="?",
        choices=["adopt", "retry", "skip"],
        help="take the provider's task as this video's, buy it again, or do without it",
    )
    tasks.add_argument("key", nargs="?", metavar="KEY", help="the video's key, from the list")
    tasks.add_argument("task", nargs="?", metavar="TASK_ID", help="for adopt: the provider's id")

    export = command("export", "studies", "first frames and prompts, for videos made elsewhere")
    export.add_argument("folder", type=_folder, metavar="DIR")
    export.add_argument("overrides", nargs="*", help=OVERRIDES)

    compare = command("compare", "compare", "subject B against subject A, paired by scene")
    compare.add_argument("a", metavar="A", help="the baseline: a subject, or its results' path")
    compare.add_argument("b", metavar="B", help="the candidate, likewise")
    compare.add_argument("--all", action="store_true", help="also the readings that decide nothing")
    compare.add_argument(
        "--fail-on-regression",
        action="store_true",
        help="exit with 0 for a pass, 1 for a regression and 3 if undecided",
    )
    compare.add_argument("--json", action="store_true", help="print JSON")

    scenes = command("scenes", "studies", "list the built-in scenes")
    scenes.add_argument("-o", "--out", type=Path, metavar="DIR", help="also write their files here")
    scenes.add_argument("overrides", nargs="*", help="Hydra overrides, such as scenes.key=fresh")

    simulate = command("simulate", "files", "the physical motion of a scene")
    simulate.add_argument("scene", metavar="SCENE", help=SCENE)
    simulate.add_argument("--fps", type=float, default=24, help="default: 24")
    simulate.add_argument("--duration", type=float, default=5, help="seconds; default: 5")
    simulate.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.csv")

    render = command("render", "files", "a scene's first frame, or an exact video")
    render.add_argument("scene", metavar="SCENE", help=SCENE)
    render.add_argument("--motion", type=Path, metavar="CSV", help="default: the physical motion")
    render.add_argument("--size", type=_size, default=(1280, 720), help="default: 1280x720")
    render.add_argument("--fps", type=float, help="default: the motion's, or 24")
    render.add_argument("--duration", type=float, help="seconds; default: the motion's, or 5")
    render.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.png|.mp4")

    track = command("track", "files", "the ball's trajectory in a video")
    track.add_argument("video", type=Path, metavar="VIDEO")
    track.add_argument("--scene", required=True, help=SCENE)
    track.add_argument("--fps", type=float, help=TRUE_RATE)
    track.add_argument(
        "--overlay", type=Path, metavar="OUT.mp4", help="also write the video with its overlay"
    )
    track.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.csv")

    read = command("read", "files", "the readings of a video or a trajectory")
    read.add_argument("clip", type=Path, metavar="CLIP")
    read.add_argument("--scene", required=True, help=SCENE)
    read.add_argument("--base", type=Path, metavar="CLIP", help="a local edit's unedited clip")
    read.add_argument("--base-scene", metavar="SCENE", help="that clip's scene")
    read.add_argument("--fps", type=float, help=TRUE_RATE)
    read.add_argument("--json", action="store_true", help="print one flat JSON object")

    sheet = command("sheet", "building", "cut files or a placement template, to build a scene")
    sheet.add_argument("scene", metavar="SCENE", help=SCENE)
    sheet.add_argument("--paper", choices=["a4", "letter"], default="a4", help="default: a4")
    sheet.add_argument("-o", "--out", type=Path, required=True, metavar="OUT.dxf|.svg|.pdf")

    photo = command("photo", "building", "the as-built scene, measured from a photograph")
    photo.add_argument("image", type=Path, metavar="IMAGE", help="a JPEG or HEIC, as it was saved")
    photo.add_argument("--scene", required=True, help=f"the design: {SCENE}")
    photo.add_argument(
        "--board-width-mm",
        type=float,
        metavar="MM",
        help="the measured length of the board's lower edge; sets the scale",
    )
    photo.add_argument("-o", "--out", type=Path, required=True, metavar="MEASURED.yaml")

    validate = command("validate", "validate", "check the measurement chain on this installation")
    validate.add_argument("--full", action="store_true", help="every main scene, on every canvas")
    validate.add_argument("--json", action="store_true", help="print JSON")
    validate.add_argument("overrides", nargs="*", help="Hydra overrides, such as scenes.key=fresh")

    command("recover", "sharing", "fetch the ledgers' videos that only earlier commits point to")

    merge = command("merge-file", "sharing", "merge one of a study's files; Git calls this")
    for side in ("base", "ours", "theirs", "path"):
        merge.add_argument(side, type=Path)

    stage = command("stage", "studies", "one stage of dvc.yaml; `dvc repro` calls this")
    stage.add_argument("name", choices=STAGES)
    stage.add_argument("subject", nargs="?")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 2 for a user's mistake, which gets one message and no traceback."""
    # Work is spread over processes, and the libraries' own threads would only fight them.
    # OpenMP is left alone: it is Torch's, and a lab's own command inherits these.
    for threads in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(threads, "1")
    atexit.register(gc.freeze)  # Collecting the libraries' objects at exit takes up to 0.4 s.
    top = parser()
    arguments, rest = top.parse_known_args(argv)
    # Overrides may stand on both sides of a flag.
    if rest and (not hasattr(arguments, "overrides") or any(item[0] == "-" for item in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.overrides += rest
    module, name = arguments.handler
    try:
        return getattr(importlib.import_module(f"samelaw.cli.{module}"), name)(arguments) or 0
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        print("samelaw: interrupted; what was finished is kept", file=sys.stderr)
        return 130
    print(f"samelaw: {message}", file=sys.stderr)
    return 2
