"""Subjects' results without any video, and a browser to read their report in."""

import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from support import subjects

from samelaw.report.results import SubjectResult, VideoResult
from samelaw.stats.summary import summarise
from samelaw.world.law import STATED_LAW

CHOSEN = {"tracks": slice(0, 13, 4), "deflectors": slice(8, 11)}


def video_of(clip, experiment):
    label = "_".join(filter(None, [clip.base, clip.arm, f"s{clip.seed}"]))
    return VideoResult(
        **{name: getattr(clip, name) for name in ("base", "arm", "seed", "scene", "duration")},
        experiment=experiment,
        label=label,
        key=f"{experiment}-{label}",
        prompt=f"A {clip.scene.ball.colour} ball rolls.",
        file=Path(f"{label}.csv"),
        track=(clip.path.t.tolist(), clip.path.x.tolist(), clip.path.y.tolist()),
        readings=clip.readings,
    )


def result_of(name, clips_by_design, **fields):
    fields = {"description": "", "synthetic": True, "measurement": "1+a", "settings": {}} | fields
    every = clips_by_design.items()
    return SubjectResult(
        name=name,
        law=STATED_LAW,
        designs=tuple(clips_by_design),
        videos=[video_of(clip, design.experiment) for design, clips in every for clip in clips],
        rows=[row for design, clips in every for row in summarise(design, clips)],
        predictions={},
        notes=(),
        **fields,
    )


@cache
def small(control):
    """A control on four tracks and three deflector layouts."""
    return result_of(
        control,
        {subjects.DESIGNS[e]: subjects.clips(control, e, pick) for e, pick in CHOSEN.items()},
    )


def changed(result, **fields):
    """The result with these fields in each of its videos."""
    videos = tuple(video.model_copy(update=fields) for video in result.videos)
    return result.model_copy(update={"videos": videos})


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, file, fragment="", width=1280):
    """The page, from disk. It fails on leaving if it logged an error or used the network."""
    page, faults = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on(
        "request", lambda asked: asked.url[:5] in ("file:", "data:") or faults.append(asked.url)
    )
    page.goto(file.as_uri() + fragment)
    yield page
    page.close()
    assert not faults
