"""Mechanisms and known errors, read as videos are, against the paper's Tables C.2, C.3 and F.13."""

import numpy as np
import pytest
from support import rigs, scenes

from samelaw.physics import rules
from samelaw.physics.controls import Control, control_motion
from samelaw.physics.mechanisms import MECHANISMS, matched_tempo, mechanism_motion
from samelaw.physics.simulate import simulate
from samelaw.readings.dynamics import INSTANT
from samelaw.readings.read import read_clip, read_pair
from samelaw.world.path import centre_path
from samelaw.world.trajectory import frame_times

FREQUENCIES = (2, 3, 4, 5)
FIVE_SECONDS = frame_times(24, 5)

# Gain, phase, 2f/1f and trend ratio at each frequency; then b's range, and the accuracy at f = 3.
TABLE_C2 = {
    "law": (
        (0.98, 0.99, 0.98, 0.95),
        (-1, 0, 2, -1),
        (0.03, 0.06, 0.11, 0.09),
        (0.99, 0.99, 0.99, 0.98),
        (0, 0),
        0.92,
    ),
    "spatial": (
        (0.90, 0.83, 0.72, 0.59),
        (-1, 1, -2, 4),
        (0.03, 0.05, 0.08, 0.10),
        (1.01, 1.14, 1.23, 1.32),
        (0, 0),
        0.93,
    ),
    "temporal": (
        (0.91, 0.70, 0.47, 0.28),
        (7, 19, 30, 34),
        (0.18, 0.18, 0.20, 0.25),
        (0.68, 0.69, 0.73, 0.74),
        (0.3, 0.5),
        0.84,
    ),
    "lag": (
        (0.98, 0.87, 0.74, 0.59),
        (-26, -40, -56, -72),
        (0.09, 0.11, 0.17, 0.24),
        (1.11, 1.16, 1.15, 1.08),
        (-0.1, 0.6),
        0.80,
    ),
    "cruise": (
        (0.71, 0.88, 0.97, 0.97),
        (53, 39, 30, 26),
        (0.05, 0.06, 0.04, 0.10),
        (0.10, 0.13, 0.15, 0.15),
        (5.0, 5.1),
        0.78,
    ),
    "first_order": (
        (0.90, 1.25, 1.65, 2.00),
        (90, 90, 91, 92),
        (0.05, 0.06, 0.10, 0.10),
        (0.01, 0.01, 0.00, 0.00),
        (80, np.inf),
        0.52,
    ),
    "curvature": (
        (0.87, 0.72, 0.66, 0.56),
        (-2, -5, 4, 9),
        (0.31, 0.88, 1.34, 2.16),
        (0.99, 1.09, 1.01, 1.20),
        (0, 0),
        0.66,
    ),
}
# The paper's floors at 24 fps (Table C.5). It gives none for the trend ratio or the accuracy.
FLOORS = {"gain": 0.11, "phase": 7.5, "harmonic": 0.15, "trend": 0.1}
RATE, ACCURACY = 0.06, 0.05
# The figures that lie further from the paper's, by frequency; docs/physics.md has both.
WIDER = {
    ("lag", "phase", 5): 10,
    ("lag", "harmonic", 4): 0.2,
    ("curvature", "harmonic", 5): 0.7,
    ("curvature", "trend", 5): 0.2,
}
# The paper omits this. Its uneven trend ratios for `curvature` suggest runs that are cut short.
CLIP = 5.5


def median_readings(trajectory, scene, noise, names):
    noisy = (rigs.with_noise(trajectory, noise, seed) for seed in range(9))
    readings = [read_clip(clip, scene, intervals=False).values for clip in noisy]
    return [np.median([values[name] for values in readings]) for name in names]


@pytest.mark.parametrize("name", TABLE_C2)
def test_a_mechanism_leaves_its_fingerprint(name):
    rows = []
    for f in FREQUENCIES:
        scene = rigs.wavy(f, amplitude=0.02)
        mechanism = type(MECHANISMS[name].grid[0])()
        if hasattr(mechanism, "speed"):
            mean_speed = centre_path(scene).end / simulate(scene).first("stop").time
            mechanism = mechanism.model_copy(update={"speed": mean_speed})
        motion = mechanism_motion(mechanism, scene, tempo=2, first_motion=1.3, duration=CLIP)
        names = [f"gain_f{f}", f"phase_deg_f{f}", f"harmonic_ratio_f{f}", "trend_ratio"]
        names += ["relaxation_rate", "balanced_accuracy"]
        rows.append(median_readings(motion(frame_times(24, CLIP)), scene, rigs.PIXEL, names))

    *by_frequency, (least, most), accuracy = TABLE_C2[name]
    ours = np.transpose(rows)
    for (reading, floor), found, papers in zip(FLOORS.items(), ours, by_frequency, strict=False):
        for f, value, paper in zip(FREQUENCIES, found, papers, strict=True):
            within = WIDER.get((name, reading, f), floor)
            assert value == pytest.approx(paper, abs=within), (reading, f)
    assert min(least - RATE, INSTANT) <= ours[4].min() <= ours[4].max() <= most + RATE
    assert ours[5, 1] == pytest.approx(accuracy, abs=ACCURACY)


CONSTANT_SPEED = Control(mechanism=rules.FirstOrder(slope_gain=0))


@pytest.mark.parametrize(
    ("control", "level", "reading", "expected", "floor"),
    [
        (CONSTANT_SPEED, "f3", "gain_f3", 0, 0.11),
        (CONSTANT_SPEED, "straight", "exponent", 1, 0.04),
        (Control(mechanism=rules.PhaseLead(lead_deg=90)), "f3", "phase_deg_f3", 90, 7.5),
        (Control(mechanism=rules.PhaseLead(lead_deg=30)), "f3", "phase_deg_f3", 30, 7.5),
        (Control(mechanism=rules.PhaseLead(lead_deg=-45)), "f3", "phase_deg_f3", -45, 7.5),
        (Control(tempo=2), "f3", "tempo", 2, 0.08),
        (Control(tempo=2), "f3", "gain_f3", 1, 0.11),
        (Control(tempo=2), "f3", "phase_deg_f3", 0, 7.5),
        (Control(tempo=2), "straight", "exponent", 2, 0.04),
    ],
)
def test_a_known_error_shows_on_the_reading_that_names_it(control, level, reading, expected, floor):
    scene = rigs.wavy(3) if level == "f3" else rigs.straight()
    clip = control_motion(control, scene)(FIVE_SECONDS)
    noise = rigs.PIXEL * 1280 / 832
    assert median_readings(clip, scene, noise, [reading]) == pytest.approx([expected], abs=floor)


@pytest.mark.parametrize("lead", [30, 90])
def test_a_lead_reads_true_without_noise(lead):
    control = Control(mechanism=rules.PhaseLead(lead_deg=lead))
    phases = [
        read_clip(control_motion(control, scene)(FIVE_SECONDS), scene).values["phase_deg_f3"]
        for scene in scenes.family("track")
        if scene.level == "f3"
    ]
    assert np.median(phases) == pytest.approx(lead, abs=1)


def test_known_contact_errors_are_read():
    scene = scenes.scene("deflector_regular_00")

    def read(**fault):
        return read_clip(control_motion(Control(**fault), scene)(FIVE_SECONDS), scene).values

    assert read(restitution=0.3)["restitution"] == pytest.approx(0.3, abs=0.02)
    assert read(tempo=2)["restitution"] == pytest.approx(0.85, abs=0.005)
    assert read(tempo=2)["contact_order"] == [1, 2, 3]
    assert read(transparent=(2,))["order_correct"] is False


@pytest.mark.parametrize(
    ("mechanism", "measured", "bump", "dip", "crossed"),
    [
        (rules.SlopeTarget(time_constant=0.2, slope_gain=0.6), 1.53, -0.026, 0.019, 6),
        (rules.SmoothedCruise(rate=3.5, smoothing=0.1), 1.55, -0.080, 0.033, 1),
        (rules.SmoothedCruise(rate=1, smoothing=0.2), 2.66, -0.093, 0.056, 1),
    ],
)
def test_the_leading_mechanisms_predict_edits_and_barriers(mechanism, measured, bump, dip, crossed):
    def clip(scene, base):
        tempo = matched_tempo(mechanism, base, measured=measured)
        return mechanism_motion(mechanism, scene, tempo=tempo)(FIVE_SECONDS)

    def dv(base, arm):
        edited = scenes.arm(base.name, arm)
        return read_pair(clip(edited, base), edited, clip(base, base), base).values["dv"]

    for arm, expected in (("bump", bump), ("dip", dip)):
        changes = [dv(base, arm) for base in scenes.family("local_edit")[::4]]
        assert np.median(changes) == pytest.approx(expected, abs=0.015)
    readings = [
        read_clip(mechanism_motion(mechanism, scene, tempo=measured)(FIVE_SECONDS), scene)
        for scene in scenes.family("barrier")
    ]
    assert sum(bool(one.values["barrier_passed"]) for one in readings) == crossed
