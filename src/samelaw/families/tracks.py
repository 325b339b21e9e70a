"""Undulating tracks: the main set, the bases of local edits, and tracks that share a front."""

import math
from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field

from samelaw.families.drawing import Bounds, Count, cycled_ball, first_accepted, require, stored
from samelaw.families.rails import translate_rail, with_stop
from samelaw.families.rules import TrackRules, check_track
from samelaw.families.variation import FamilyDesign, draw_variant, validate_design
from samelaw.world.base import Frozen
from samelaw.world.law import Law
from samelaw.world.profile import Blend, Hump, Line, Term, Wave, evaluate
from samelaw.world.scene import Ball, Colour, Rail, Scene
from samelaw.world.units import Length, Size, Span

LEFT, RIGHT, START_HEIGHT = 0.1, 1.1, 0.46
RELEASE_SLOPE, RELEASE_PAST_CREST = 0.025, 0.01
MEMBER_DRAWS = 20  # A fixed design can only draw its ensemble again.

Frequency = Annotated[float, Field(gt=0, le=50)]
Slope = Annotated[float, Field(ge=0, le=1)]


class Level(Frozen):
    """Every frequency has the same `amplitude`. `slope` bounds the mean downhill slope."""

    frequencies: tuple[Frequency, ...] = Field(default=(), max_length=16)
    amplitude: Size = 0.015
    slope: Bounds


class TrackDesign(FamilyDesign):
    """`length` is the rail's horizontal extent."""

    length: Length = RIGHT - LEFT
    rules: TrackRules

    def build_rail(self, offset: complex, *profile: Term) -> Rail:
        """A rail translated by `offset`, with the release at the first steep enough point."""
        x = LEFT + RELEASE_PAST_CREST + np.linspace(0, 0.1, 1001)
        steep = np.flatnonzero(-evaluate(profile, x)[1] >= RELEASE_SLOPE)
        require(steep.size, "the start is too flat to release the ball")
        span, release_x = (LEFT, stored(LEFT + self.length)), stored(x[steep[0]])
        require(release_x < span[1], "length is too short to release the ball")
        return translate_rail(Rail(span=span, release_x=release_x, profile=profile), offset)


class Tracks(TrackDesign):
    count: Count
    levels: dict[Annotated[str, Field(pattern=r"^\w+$")], Level]


class Front(Frozen):
    """A single wave from a crest, which fades out across `blend`, measured from the left end."""

    frequency: Frequency
    amplitude: Size
    slope: Slope
    blend: Span

    def terms(self) -> tuple[Line, Wave]:
        steepest = 2 * math.pi * self.frequency * self.amplitude
        require(self.slope < steepest, "front.slope is too steep for the wave to have a crest")
        phase = stored(math.acos(self.slope / steepest))
        wave = Wave(x=LEFT, amplitude=self.amplitude, frequency=self.frequency, phase=phase)
        return _trend(self.slope, (wave,)), wave

    def faded_into(self, *back: Term) -> Blend:
        return Blend(span=(stored(LEFT + self.blend[0]), stored(LEFT + self.blend[1])), into=back)


class LocalEdits(TrackDesign):
    """`sites` are the edits' centres, measured from the left end."""

    front: Front
    slopes: tuple[Slope, ...]
    sites: tuple[Annotated[float, Field(gt=0, lt=RIGHT - LEFT)], ...]
    width: Length


class SharedFronts(TrackDesign):
    """`back_phases` are in radians."""

    front: Front
    back_phases: tuple[float, ...]
    colour: Colour


def track(key: str, law: Law, **parameters: object) -> list[Scene]:
    """`count` tracks for each level, with random mean slopes and phases."""
    return draw_tracks(validate_design(Tracks, parameters, key, "track"), key, law)


def draw_tracks(design: Tracks, key: str, law: Law) -> list[Scene]:
    """Each track has its own variant of `design`."""
    scenes = []
    for level, index in product(design.levels, range(design.count)):
        name = f"track_{level}_{index:02d}"
        draw = partial(_draw_track, key, law, name, level, index)
        scenes.append(draw_variant(design, key, name, draw))
    return scenes


def _draw_track(
    key: str, law: Law, name: str, level: str, index: int, design: Tracks, offset: complex
) -> Scene:
    def candidate(generator: np.random.Generator, members: str) -> Scene:
        slope = stored(generator.uniform(*design.levels[level].slope))
        waves = _waves_from_a_crest(design.levels[level], slope, generator)
        scene = Scene(
            name=name,
            family="track",
            level=level,
            ensemble_key=members,
            design=(("slope", slope),),
            ball=cycled_ball(index + list(design.levels).index(level)),
            rail=design.build_rail(offset, _trend(slope, waves), *waves),
        )
        return _finished(scene, law, design.rules)

    return first_accepted(key, name, candidate)


def local_edit(key: str, law: Law, **parameters: object) -> list[Scene]:
    """A base track for each slope and site. A hump of height 0 marks the site."""
    design = validate_design(LocalEdits, parameters, key, "local_edit")
    return draw_variant(design, key, "local_edit", partial(_draw_local_edits, key, law))


def _draw_local_edits(key: str, law: Law, design: LocalEdits, offset: complex) -> list[Scene]:
    def candidate(
        name: str, index: int, slope: float, site: float, _: object, members: str
    ) -> Scene:
        trend, wave = design.front.terms()
        joint = design.front.blend[0]
        back = Line(x=stored(LEFT + joint), y=stored(trend.y + trend.slope * joint), slope=-slope)
        mark = Hump(x=stored(LEFT + site), width=design.width, height=0)
        scene = Scene(
            name=name,
            family="local_edit",
            level="local_edit",
            ensemble_key=members,
            design=(("slope", slope), ("site", site)),
            ball=cycled_ball(index),
            rail=design.build_rail(offset, trend, wave, design.front.faded_into(back), mark),
        )
        return _finished(scene, law, design.rules)

    scenes = []
    for index, (slope, site) in enumerate(product(design.slopes, design.sites)):
        name = f"local_edit_a{100 * slope:02g}_x{100 * site:02g}".replace(".", "p")
        draw = partial(candidate, name, index, slope, site)
        scenes.append(first_accepted(key, name, draw, MEMBER_DRAWS))
    return scenes


def shared_front(key: str, law: Law, **parameters: object) -> list[Scene]:
    """Tracks with one front, one colour and one ensemble, whose back sections differ in phase."""
    design = validate_design(SharedFronts, parameters, key, "shared_front")
    return draw_variant(design, key, "shared_front", partial(_draw_shared_fronts, key, law))


def _draw_shared_fronts(key: str, law: Law, design: SharedFronts, offset: complex) -> list[Scene]:
    def candidate(_: object, members: str) -> list[Scene]:
        trend, wave = design.front.terms()
        scenes = []
        for index, phase in enumerate(design.back_phases):
            back = wave.model_copy(update={"phase": phase})
            scene = Scene(
                name=f"shared_front_{index:02d}",
                family="shared_front",
                level="shared_front",
                ensemble_key=members,
                design=(("back_phase", phase),),
                ball=Ball(colour=design.colour),
                rail=design.build_rail(offset, trend, wave, design.front.faded_into(trend, back)),
            )
            scenes.append(_finished(scene, law, design.rules))
        return scenes

    return first_accepted(key, "shared_front", candidate, MEMBER_DRAWS)


def _waves_from_a_crest(
    level: Level, slope: float, generator: np.random.Generator
) -> tuple[Wave, ...]:
    """Waves with random phases, slid along until a crest of the whole edge is at the left end."""
    waves = [
        Wave(x=LEFT, amplitude=level.amplitude, frequency=f, phase=generator.uniform(0, math.tau))
        for f in level.frequencies
    ]
    if not waves:
        return ()
    x = LEFT + np.linspace(0, 2 / min(level.frequencies), 4001)
    rise = evaluate(waves, x)[1] - slope
    crests = np.flatnonzero((rise[:-1] > 0) & (rise[1:] <= 0))
    require(crests.size, "the mean slope is too steep for the waves to have a crest")
    around = [crests[0] + 1, crests[0]]
    crest = np.interp([0.0], rise[around], x[around])
    return tuple(
        wave.model_copy(update={"phase": stored(wave.angle(crest)[0] % math.tau)}) for wave in waves
    )


def _trend(slope: float, waves: tuple[Wave, ...]) -> Line:
    """The line under `waves` that puts the left end at the starting height."""
    lift = sum(wave.amplitude * math.sin(wave.phase) for wave in waves)
    return Line(x=LEFT, y=stored(START_HEIGHT - lift), slope=-slope)


def _finished(scene: Scene, law: Law, rules: TrackRules) -> Scene:
    scene = with_stop(scene)
    check_track(scene, law, rules)
    return scene
