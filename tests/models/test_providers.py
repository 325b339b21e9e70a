"""What is particular to one server's API."""

import io
import json
import shutil
from contextlib import closing

import pytest
from PIL import Image
from support import servers
from support.buying import FAST, ONE, PAID, TWO, buy, connect, each_once, entries, records
from support.servers import KEY
from support.studies import SMALL, results, samelaw

from samelaw.models.control import ControlBackend
from samelaw.stats.rows import PROMPT_REWRITTEN
from samelaw.study.generation.videos import Wanted
from samelaw.study.measuring.rewriting import flag_rewritten_prompts

OPEN_MODELS = [
    *("ltx23_full", "ltx25_distilled", "ltx25_full", "cosmos3_nano", "minimax_h3"),
    *("wan22_i2v_a14b", "wan22_ti2v_5b"),
]


@pytest.mark.parametrize(
    "overrides",
    [
        [f"model={','.join([*OPEN_MODELS, 'wan30', 'seedance20', 'seedance20_mini'])}"],
        [f"model={','.join(OPEN_MODELS)}", "backend=videos_api", "backend.revision=r1"],
    ],
    ids=["default_backend", "videos_api"],
)
def test_packaged_models_plan_without_further_settings(home, capsys, overrides):
    assert samelaw("plan", "--json", "-m", *overrides, *ONE) == 0
    forecasts = json.loads(capsys.readouterr().out).values()
    assert [each["total"]["to_make"] for each in forecasts] == [1] * (overrides[0].count(",") + 1)


def test_model_studio_treats_ip_infringement_as_moderation(model_studio):
    model_studio.faults["create"] = [lambda: (400, {"code": "IPInfringementSuspect"})]
    assert buy(model_studio, *TWO, *PAID) == buy(model_studio, *TWO, *PAID) == 0
    assert model_studio.posts == 2
    assert sum("IPInfringementSuspect" in record.get("refused", "") for record in records()) == 1


@pytest.mark.parametrize(
    ("model", "field"),
    [("wanx2.1-i2v-turbo", "img_url"), ("wan2.6-i2v", "img_url"), ("wan2.7-i2v", "media")],
)
def test_model_studio_first_frame_field_follows_the_version(model_studio, model, field):
    assert buy(model_studio, *ONE, *PAID, f"backend.model={model}") == 0
    body = model_studio.tasks["task-1"].body
    assert body["input"].keys() == {"prompt", field}
    assert ("ratio" in body["parameters"]) == (field == "media")


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["backend.model=doubao-seedance-1-0-pro-250528"], "16:9"),
        (["backend.model=dreamina-seedance-2-5-260628", "duration=20"], "adaptive"),
        (["backend.model=ep-20260101-abcde", "backend.ratio=adaptive"], "adaptive"),
    ],
)
def test_ark_ratio_follows_the_version(ark, overrides, expected):
    assert buy(ark, *ONE, *PAID, *overrides) == 0
    assert ark.tasks["task-1"].body["ratio"] == expected


@pytest.mark.parametrize(
    ("name", "report", "expected"),
    [
        ("ark", {"revised_prompt": "A cat.", "seed": 0}, {"revised_prompt": "A cat.", "seed": 0}),
        ("model_studio", {"actual_prompt": "A cat."}, {"revised_prompt": "A cat."}),
        ("fal", {"actual_prompt": "A cat.", "seed": 9}, {"revised_prompt": "A cat.", "seed": 9}),
        ("videos_api", {"revised_prompt": "A cat."}, {"revised_prompt": "A cat."}),
        ("runway", {}, {"credits": 60}),
    ],
)
def test_record_keeps_what_the_server_reports(request, name, report, expected):
    server = request.getfixturevalue(name)
    server.get_report = lambda task: report
    assert buy(server, *ONE, *PAID) == 0
    assert records()[0]["reported"] == expected


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["\n", " It ends in the tray."], ids=["echoed", "rewritten"])
def test_rewritten_prompt_withholds_the_prompt_experiments_verdicts(ark, home, monkeypatch, suffix):
    def store_exact_video(self, write, made, extension, store=Wanted.store):
        return store(self, lambda out: ControlBackend().generate(self.request, out), made)

    monkeypatch.setattr(Wanted, "store", store_exact_video)
    ark.get_report = lambda task: {"revised_prompt": task.body["content"][0]["text"] + suffix}
    scene = "+experiment.prompt_pairs.select.scenes=[deflector_regular_00]"
    study = *SMALL, "experiment=[tracks,prompt_pairs]", scene, "model.subset=null"
    assert samelaw("run", *ark.model, FAST, *PAID, *study) == 0
    [result] = results(home).values()
    is_rewritten = suffix != "\n"
    flagged = [row for row in result.rows if row.note == PROMPT_REWRITTEN]
    judged = [row for row in result.rows if row.verdict and row.experiment == "prompt_pairs"]
    assert judged and flagged == judged * is_rewritten
    assert ({row.verdict for row in judged} == {"undecided"}) or not is_rewritten
    pages = "".join(page.read_text() for page in home.glob("data/runs/*/**/*.html"))
    assert ("rewrote the prompts of 3 of 3 videos" in pages) == is_rewritten
    assert ("Needs the prompts as written" in pages) == is_rewritten
    shutil.rmtree(entries()[0])
    assert any("1 videos are not pulled" in note for note in flag_rewritten_prompts(result).notes)


def test_veo_is_planned_and_charged_at_its_nearest_length(runway, capsys):
    runway.model = ("model=veo31",)
    assert samelaw("plan", *runway.model, *TWO, "price=1") == 0
    assert "cannot make clips of 5 s, so those are 6 s long" in capsys.readouterr().out
    assert buy(runway, *TWO, "price=1", "budget=12", "backend.concurrency=1") == 0
    each_once(runway, 2)
    assert {(record["cost"], record["frames"]) for record in records()} == {(6, 144)}
    assert not any("misfit" in record for record in records())


@pytest.mark.slow
def test_report_states_the_nearest_length(runway, home):
    assert samelaw("run", "model=veo31", FAST, *ONE, *PAID) == 2  # The mock's video is blank.
    pages = "".join(page.read_text() for page in home.glob("data/runs/*/**/*.html"))
    assert "cannot make clips of 5 s, so those are 6 s long" in pages


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("name", ["runway", "videos_api"])
def test_failed_job_with_an_error_status_is_closed_without_retries(request, capsys, name, status):
    server = request.getfixturevalue(name)
    server.failure_status, server.faults["task"] = status, ["failed"]
    assert buy(server, *ONE, *PAID) == 2
    assert "out of luck. The next run submits it again" in capsys.readouterr().err
    assert sum(call.path.endswith("task-1") for call in server.api.calls) == 2
    assert buy(server, *ONE, *PAID) == 0
    assert (server.posts, len(entries())) == (2, 1)


def test_videos_api_request_is_a_form_with_the_letterboxed_frame(videos_api):
    extra = "backend.parameters={extra_params:{task:i2v}}"
    assert buy(videos_api, *ONE, "seeds=[7]", f"backend.url={videos_api.url}/v1/", extra) == 0
    form, [record] = videos_api.tasks["task-1"].body, records()
    image = Image.open(io.BytesIO(form.pop("input_reference")))
    assert (image.size, image.getbbox()) == ((832, 480), (0, 6, 832, 474))
    assert form == record["sent"]
    assert "watermark" in form.pop("negative_prompt")
    assert form == {
        **{"model": videos_api.served_model, "prompt": record["prompt"], "seed": "7"},
        **{"size": "832x480", "width": "832", "height": "480", "num_frames": "121", "fps": "24"},
        **{"num_inference_steps": "16", "guidance_scale": "5.0", "flow_shift": "8"},
        **{"enable_frame_interpolation": "false", "extra_params": '{"task": "i2v"}'},
    }


def test_videos_api_rejects_a_server_with_another_model(videos_api, capsys):
    videos_api.served_model = "lab/other"
    assert buy(videos_api, *ONE) == 2
    assert "serves lab/other, not backend.model=Wan-AI" in capsys.readouterr().err
    assert videos_api.posts == 0


def test_videos_api_downloads_from_a_bucket_without_the_key(videos_api):
    videos_api.uses_bucket = True
    assert buy(videos_api, *ONE) == 0
    each_once(videos_api, 1)
    assert videos_api.files.calls and KEY not in repr(videos_api.files.calls)


def test_videos_api_resubmits_a_job_that_a_restart_lost(videos_api):
    videos_api.faults["task"] = ["forgotten"]
    assert buy(videos_api, *ONE) == 0
    assert (videos_api.posts, len(entries())) == (2, 1)


def test_videos_api_does_not_repeat_a_job_of_another_server(videos_api, monkeypatch, capsys):
    videos_api.faults["task"] = ["stuck"]
    assert buy(videos_api, *ONE, "backend.timeout=0.01") == 2
    with closing(servers.VideosApi()) as other:
        connect(other, monkeypatch)
        assert buy(other, *ONE) == 2
    assert f"the job went to {videos_api.url}" in capsys.readouterr().err
    assert other.posts == 0
