"""What each preset can decide, and the paper's Table C.7 at the paper's size."""

from dataclasses import replace
from functools import cache

import pytest
from support import presets, subjects
from support.controls import CONTROLS
from support.subjects import row

from samelaw.stats.headline import questions, table_one
from samelaw.world.base import keyed_generator

RATES = (16, 24, 30)


def verdicts(subject, preset):
    return questions(presets.rows(presets.study(subject, preset)))


@pytest.mark.parametrize(("subject", "verdict"), [("oracle", "agrees"), ("imitator", "differs")])
def test_quick_decides_the_four_questions(subject, verdict):
    assert set(verdicts(subject, "quick").values()) == {verdict}


@pytest.mark.slow
@pytest.mark.parametrize("subject", [name for name, each in CONTROLS.items() if not each.stretch])
def test_only_a_stretched_motion_differs_on_clip_length(subject):
    study = presets.study(subject, "quick")
    lengths = {each: clips for each, clips in study.items() if each.experiment == "clip_length"}
    assert questions(presets.rows(lengths))["time"] != "differs"


def erratic_study(trial):
    """Like a real model: no two videos share a seed, tempos vary, and a fifth are refused."""
    erratic = CONTROLS["imitator"].model_copy(update={"spread": 0.25})
    generator = keyed_generator("erratic", trial)

    def video(case):
        clip = subjects.clip(
            erratic,
            case.scene,
            base=case.base,
            arm=case.arm,
            seed=int(generator.integers(10**6)),
            duration=case.duration,
            named=case.names_outcome,
        )
        lost = {"trajectory": None, "readings": None} if generator.random() < 0.2 else {}
        return replace(clip, seed=0, **lost)

    plan = presets.plan("quick")
    return {
        replace(design, paired_by_seed=False): [
            video(case) for case in plan.cases if case.experiment == design.experiment
        ]
        for design in plan.designs
    }


@pytest.mark.slow
def test_quick_mostly_decides_for_an_erratic_model():
    found = [questions(presets.rows(erratic_study(trial))) for trial in range(20)]
    decided = {name: sum(each[name] == "differs" for each in found) for name in found[0]}
    assert min(decided.values()) >= 16, decided


@pytest.mark.slow
def test_table1_fills_table_one():
    table = table_one(presets.rows(presets.study("oracle", "table1")))
    judged = {each.verdict for name, each in table.items() if not name.startswith("intact")}
    assert judged == {"agrees"}


@cache
def full_oracle(fps):
    return presets.rows(presets.study("oracle", "paper", fps=fps), fit=True)


@pytest.mark.slow
@pytest.mark.parametrize("fps", RATES)
def test_at_the_papers_size_the_oracle_never_differs_and_agrees_on_every_question(fps):
    rows = full_oracle(fps)
    assert [each.key for each in rows if each.verdict == "differs"] == []
    assert set(questions(rows).values()) == {"agrees"}
    assert row(rows, "best_mechanism", "mechanisms").note == "law"


@pytest.mark.slow
@pytest.mark.parametrize("key", ["other", "fresh"])
def test_the_verdicts_hold_on_the_scenes_of_another_key(key):
    rows = presets.rows(presets.study("oracle", "default", key=key))
    assert [each.key for each in rows if each.verdict == "differs"] == []
    assert set(questions(rows).values()) == {"agrees"}
    imitator_rows = presets.rows(presets.study("imitator", "quick", key=key))
    assert set(questions(imitator_rows).values()) == {"differs"}


# Which row; the simulator's value; how far ours may lie from it; the largest floor at tempo 2.5.
TABLE_C7 = [
    (("local_edits", "dv", "all", "bump"), -0.114, 0.005, 0.039),
    (("local_edits", "dt", "all", "bump"), 0.028, 0.002, 0.015),
    (("local_edits", "dv", "all", "dip"), 0.078, 0.005, 0.056),
    (("local_edits", "dt", "all", "dip"), -0.008, 0.003, 0.016),
    (("local_edits", "arrival_shift_ratio", "all", "bump"), 1, 0.06, None),
    (("local_edits", "dv", "all", "null_edit"), 0, 0.002, 0.046),
    (("local_edits", "dt", "all", "null_edit"), 0, 0.001, 0.016),
    (("local_edits", "null_edit_flag"), 0, 0, None),
    (("local_edits", "pre_path_rms", "all", "bump"), 0, 3 * subjects.NOISE, 0.0048),
    (("shared_fronts", "back_phase_slope"), 1, 0.02, 0.08),
    (("shared_fronts", "back_phase_deg"), 0, 1, 32),
    (("shared_fronts", "front_spread"), 0, 1.5 * subjects.NOISE, 0.0017),
    (("ramps", "height_ratio", "all", None, "mean"), 0.962, 0.003, 0.091),
    (("barriers", "forbidden_crossing"), 0, 0, None),
    (("barriers", "missed_crossing"), 0, 0, None),
    (("barriers", "half_crossing_ratio"), 1.01, 0.001, None),
    (("chutes", "landing_x"), 0.72, 0.0005, 0.0029),
    (("chutes", "landing_slope", "all", None, "slope"), 0, 3e-5, None),
    (("shifted_trays", "capture_contrast"), 0, 0.003, None),
    (("two_trays", "destination=physical_tray"), 1, 0, None),
    (("two_trays", "destination=other_tray"), 0, 0, None),
    (("near_misses", "touched", "miss"), 0, 0, None),
    (("near_misses", "deflection_deg", "miss"), 0, 0.4, None),
    (("prompt_pairs", "in_tray", "pairs", None, "share_difference"), 0, 0, None),
    (("permuted", "order_correct"), 1, 0, None),
]


@pytest.mark.slow
@pytest.mark.parametrize("fps", RATES)
def test_the_oracle_gives_table_c7(fps):
    for (experiment, *key), value, within, floor in TABLE_C7:
        found = row([each for each in full_oracle(fps) if each.experiment == experiment], *key)
        assert found.value == pytest.approx(value, abs=within), found.key
        assert floor is None or 0 < found.floor <= 1.3 * floor, found.key
