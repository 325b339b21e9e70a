import shutil

import pytest
from support.studies import CHECKOUT

from samelaw.errors import InputError
from samelaw.study.planning.outline import outline
from samelaw.study.settings.compose import compose
from samelaw.study.storage.store import Store
from samelaw.study.storage.workspace import Workspace

CONTROLS = [
    path.stem
    for path in (CHECKOUT / "conf/model").glob("*.yaml")
    if "control_base," in path.read_text()
]


def planned(folder, *overrides):
    workspace = Workspace(folder)
    return outline("subject", compose(workspace, overrides), workspace.store)[0]


def labels(plan, *experiments):
    return {case.label for case in plan.cases if not experiments or case.experiment in experiments}


def test_the_paper_preset_is_the_design_of_table_d1(tmp_path):
    plan = planned(tmp_path, "preset=paper")
    main = labels(plan, "tracks", "deflectors")
    goals = ("shifted_trays", "two_trays", "no_tray", "near_misses", "permuted", "prompt_pairs")
    assert len(labels(plan)) == 621
    assert (len(labels(plan, "tracks")), len(labels(plan, "deflectors"))) == (120, 72)
    assert len(labels(plan, "local_edits", "shared_fronts")) == 216
    assert len(labels(plan, "ramps", "barriers", "chutes")) == 45
    assert len(labels(plan, *goals) - main) == 120
    assert len(labels(plan, "clip_length") - main) == 48


def test_the_default_preset_touches_every_experiment(tmp_path):
    touched = [
        {case.experiment for case in planned(tmp_path, f"preset={name}").cases}
        for name in ("default", "paper")
    ]
    assert touched[0] == touched[1]


def test_the_quick_preset_has_about_sixty_videos(tmp_path):
    assert 55 <= len(labels(planned(tmp_path, "preset=quick"))) <= 65


def test_arms_share_seed_colour_and_ensemble_and_name_the_colour(tmp_path):
    plan = planned(tmp_path, "experiment=[local_edits,shifted_trays]")
    shared = {}
    for case in plan.cases:
        traits = case.seed, case.scene.ball, case.scene.ensemble_key
        assert shared.setdefault(case.base, traits) == traits
        assert f"{case.scene.ball.colour} ball" in case.prompt


def test_the_neutral_prompt_names_neither_tray_nor_paddles(tmp_path):
    for case in planned(tmp_path, "experiment=prompt_pairs").cases:
        is_named = case.arm == "named"
        assert ("tray" in case.prompt, "paddle" in case.prompt) == (is_named, is_named)
        assert case.names_outcome == is_named


def test_every_control_is_synthetic(tmp_path):
    assert len(CONTROLS) > 10
    for name in CONTROLS:
        assert compose(Workspace(tmp_path), [f"model={name}"]).model.load_backend().synthetic


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("model=orakle", "orakle"),
        ("law.gravity=strong", "law.gravity"),
        ("+law.gravty=9", "law.gravty"),
        ("seeds=some", "seeds"),
        ("+experiment.tracks.prompt=absent", "absent"),
        ("experiment.prompt_pairs.reference=other", "reference"),
        ("model.backend._target_=no.such", "no.such"),
        ("+scenes.families.track.cuont=3", "cuont"),
        ("scenes.folder=nowhere", "nowhere"),
        ("model=folder", "clips=FOLDER"),
        ("subject=../up", "subject"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(tmp_path, override, cause):
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, override)


def test_a_studys_own_file_overrides_the_packaged_one(tmp_path):
    (tmp_path / "conf/preset").mkdir(parents=True)
    shutil.copy(CHECKOUT / "conf/config.yaml", tmp_path / "conf")
    for seed in (7, 8):
        (tmp_path / "conf/preset/default.yaml").write_text(f"seeds: [{seed}]")
        assert {case.seed for case in planned(tmp_path, "experiment=ramps").cases} == {seed}


def test_a_value_from_the_environment_is_read_each_time_and_never_stored(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path, Store(tmp_path / "store"))
    for value in ("first-secret", "second-secret"):
        monkeypatch.setenv("SCENE_KEY", value)
        assert compose(workspace, ["scenes.key=${oc.env:SCENE_KEY}"]).scenes.key == value
    [record] = tmp_path.glob("store/cache/compositions/*/record.json")
    assert "secret" not in record.read_text()
