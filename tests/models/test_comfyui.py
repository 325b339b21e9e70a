import io
import json
import os
from pathlib import Path

import pytest
from PIL import Image
from support import workflows
from support.buying import ONE, TWO, buy, each_once, entries, records
from support.servers import Loopback
from support.studies import samelaw
from support.workflows import node

from samelaw.errors import InputError
from samelaw.models.base import Ask
from samelaw.models.comfyui import ComfyUI
from samelaw.models.service import Failed, Rejected, Uncertain, Vanished
from samelaw.models.workflow import values_of

RERUN = "+experiment.tracks.arms={base:{},again:{rerun:true}}", "+experiment.tracks.reference=base"


def ask(**changes):
    settings = {"prompt": "roll", "negative_prompt": "", "seed": 1, "duration": 5, "frames": 121}
    return Ask(**settings | {"fps": 24, "canvas": (832, 448)} | changes)


def backend(folder, graph, template="wan2_2_5B_ti2v", **settings):
    (folder / "graph.json").write_text(json.dumps(graph))
    return ComfyUI(workflow=folder / "graph.json", template=template, **settings)


def test_the_request_goes_into_the_workflow_with_a_letterboxed_frame(comfy):
    assert buy(comfy, *ONE, "seeds=[7]") == 0
    [task], [record] = comfy.tasks.values(), records()
    inputs = {name: body["inputs"] for name, body in task.body["prompt"].items()}
    assert [inputs["55"][name] for name in ("width", "height", "length")] == [832, 480, 121]
    assert [inputs["3"][name] for name in ("seed", "steps", "cfg")] == [7, 16, 5]
    assert (inputs["6"]["text"], inputs["57"]["fps"]) == (record["prompt"], 24)
    assert "watermark" in inputs["7"]["text"]
    assert "9" not in inputs
    image = Image.open(io.BytesIO(comfy.uploads[inputs["56"]["image"]]))
    assert (image.size, image.getbbox()) == ((832, 480), (0, 6, 832, 474))
    assert record["versions"] == {"comfyui": "0.3.64"}


def test_a_rerun_arm_samples_again(comfy):
    assert buy(comfy, *ONE, *RERUN) == 0
    each_once(comfy, 2)
    first, second = comfy.cached.values()
    assert first == [] and "55" in second and "3" not in second


def test_an_answer_from_the_cache_is_not_taken_for_a_rerun(comfy, capsys):
    comfy.ignores_nonce = True
    assert buy(comfy, *ONE, *RERUN) == 2
    assert "from its cache" in capsys.readouterr().err
    assert len(entries()) == 1


@pytest.mark.parametrize(("ending", "cause"), [("empty", "saved no video"), ("interrupted",) * 2])
def test_a_job_without_a_video_is_a_failure(comfy, capsys, ending, cause):
    comfy.faults["task"] = [ending]
    assert buy(comfy, *ONE) == 2
    assert cause in capsys.readouterr().err
    assert entries() == []


@pytest.mark.parametrize(("step", "posts"), [("accepted", 2), ("create", 3)])
@pytest.mark.parametrize("fault", [500, "drop"])
@pytest.mark.slow
def test_an_unanswered_submission_is_looked_up_before_it_is_repeated(comfy, step, fault, posts):
    comfy.faults[step] = [fault]
    assert buy(comfy, *TWO) == 0
    assert comfy.posts == posts
    each_once(comfy, 2)


@pytest.mark.parametrize(("ending", "posts"), [("forgotten", 1), ("wiped", 2)])
@pytest.mark.slow
def test_a_restarted_server_runs_a_job_again_only_if_its_file_is_gone(comfy, ending, posts):
    comfy.faults["task"] = [ending]
    assert buy(comfy, *ONE) == 0
    assert (comfy.posts, len(entries())) == (posts, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda known: known.pop("KSampler"), "node 3 (KSampler) is not installed"),
        (lambda known: known["KSampler"].update(api_node=True), "paid service"),
        (lambda known: known["KSampler"]["input"]["required"].pop("seed"), "no input seed"),
        (
            lambda known: known["UNETLoader"]["input"]["required"].update(unet_name=[["other"]]),
            "unet_name is 'wan.safetensors', but the server has only ['other']",
        ),
        (
            lambda known: known["CreateVideo"]["input"]["required"]["fps"][1].update(max=20),
            "fps is 24, outside 1.0 to 20",
        ),
    ],
)
def test_the_workflow_is_checked_against_the_server_first(comfy, capsys, change, cause):
    change(comfy.schemas)
    assert buy(comfy, *ONE) == 2
    assert cause in capsys.readouterr().err
    assert comfy.posts == 0


def test_a_workflow_saved_again_buys_nothing_and_one_changed_in_place_gives_new_videos(comfy):
    assert buy(comfy, *ONE) == 0
    graph = workflows.wan_5b()
    graph["3"]["inputs"]["seed"], graph["6"]["inputs"]["text"], graph["3"]["_meta"] = 5, "dog", {}
    del graph["9"]
    Path("flow.json").write_text(json.dumps(graph, indent=2), "utf-8-sig", newline="\r\n")
    assert buy(comfy, *ONE) == 0
    each_once(comfy, 1)

    graph["3"]["inputs"]["sampler_name"] = "euler"
    Path("flow.json").write_text(json.dumps(graph))
    assert buy(comfy, *ONE) == 0
    each_once(comfy, 2)


@pytest.mark.parametrize("setting", ["backend.weights=[wan.safetensors]", "backend.revision={}"])
def test_weights_replaced_under_their_name_are_not_served_from_the_servers_memory(comfy, setting):
    for version in "ab":
        Path("wan.safetensors").write_text(version)
        assert buy(comfy, *ONE, setting.format(version)) == 0
    each_once(comfy, 2)
    assert not any("37" in cached for cached in comfy.cached.values())  # The loader.


def test_weights_overwritten_during_a_run_stop_it(comfy, capsys):
    def overwriting(task, video=comfy.video):
        Path("wan.safetensors").write_text("later")
        return video(task)

    Path("wan.safetensors").write_text("a")
    comfy.video = overwriting
    assert buy(comfy, *TWO, "backend.weights=[wan.safetensors]", "backend.concurrency=1") == 2
    assert "changed during the run" in capsys.readouterr().err
    assert comfy.posts == 1


@pytest.mark.parametrize("model", ["ltx23_full", "ltx25_distilled"])
def test_steps_that_no_binding_carries_are_neither_claimed_nor_accepted(home, capsys, model):
    Path("flow.json").write_text(json.dumps(workflows.ltx_25()))
    plain = f"model={model}", "backend=comfyui", "backend.workflow=flow.json", *ONE
    assert samelaw("plan", *plain, "backend.template=ltx2_5_i2v") == 0
    assert samelaw("plan", *plain, "backend.template=ltx2_5_i2v", "model.steps=40") == 2
    assert "backend.bindings.steps" in capsys.readouterr().err


def test_a_server_that_wants_a_token_is_named(comfy, capsys):
    comfy.authorization = "Bearer token"
    assert buy(comfy, *ONE) == 2
    assert f"{comfy.url} answers HTTP 401" in capsys.readouterr().err


def test_an_unusable_workflow_is_refused_at_planning(comfy, capsys):
    Path("flow.json").write_text('{"last_node_id": 1, "nodes": [], "links": []}')
    assert samelaw("plan", *comfy.model, *ONE) == 2
    assert "flow.json: not in API format" in capsys.readouterr().err
    assert comfy.api.calls == []


def without(graph, name, field=None):
    del (graph[name]["inputs"] if field else graph)[field or name]
    return graph


SIZE_ONLY = {
    "1": node("GetImageSize", image=["56", 0]),
    "55": node("Wan22ImageToVideoLatent", batch_size=["1", 2], width=1, height=1, length=1),
}


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (
            without(without(workflows.wan_5b(), "56"), "55", "start_image"),
            "image input never reaches the sampler",
        ),
        (without(workflows.wan_5b(), "55", "start_image"), "image .* never reaches the sampler"),
        (workflows.wan_5b() | SIZE_ONLY, "image .* never reaches the sampler"),
        (workflows.ltx_25(bypass=True), "image .* never reaches the sampler"),
        (workflows.ltx_25(enhance=True), "prompt enhancer, node 398:380 .* is on"),
        (without(workflows.wan_5b(), "3", "positive"), "prompt .* never reaches the sampler"),
        (without(workflows.wan_5b(), "3", "seed"), "seed input never reaches"),
        (without(workflows.wan_5b(), "8"), "needs node 8"),
        (workflows.wan_5b() | {"59": node("SaveWEBM", images=["8", 0])}, "2 nodes save a video"),
        ([], "not in API format"),
    ],
)
def test_a_workflow_that_would_answer_another_question_is_refused(tmp_path, graph, cause):
    template = "ltx2_5_i2v" if "395" in graph else "wan2_2_5B_ti2v"
    with pytest.raises(InputError, match=cause):
        backend(tmp_path, graph, template).check(ask())


def test_bindings_find_nodes_inside_a_subgraph_and_replace_links(tmp_path):
    ltx = backend(tmp_path, workflows.ltx_25(), "ltx2_5_i2v")
    ltx.check(ask())
    graph = ltx.flow.bound(values_of(ask(frames=193)))
    values = [graph[f"398:{number}"]["inputs"]["value"] for number in (376, 372, 360, 362, 361)]
    assert values == ["roll", 832, 448, 8, 24]
    assert ltx.flow.samplers == ["398:344"] and "403" not in graph
    with pytest.raises(InputError, match="multiples of 64"):
        ltx.check(ask(canvas=(832, 480)))
    with pytest.raises(InputError, match="whole seconds"):
        ltx.check(ask(frames=105))


def outside(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name a folder of files that are not part of this project")
    return Path(os.environ[variable])


@pytest.fixture
def replay(tmp_path):
    """Gives a back end whose server answers as a real one was recorded to, and the exchanges."""
    folder, servers = outside("SAMELAW_COMFYUI_RECORDINGS"), []

    def start(*names):
        files = [json.loads((folder / f"{name}.json").read_text()) for name in names]
        exchanges = [each for file in files for each in file["exchanges"] if "path" in each]
        left = list(exchanges)

        def answer(call):
            alike = [e for e in left if e["path"].partition("?")[0] == call.path]
            if len(alike) > 1:
                left.remove(alike[0])
            return alike[0]["status"], alike[0]["response"]

        servers.append(Loopback(answer))
        graph = {
            "1": node("LoadImage", image="a.png"),
            "2": node("RepeatImageBatch", image=["1", 0], amount=9),
            "3": node("CreateVideo", images=["2", 0], fps=24),
            "4": node("SaveVideo", video=["3", 0], filename_prefix="a"),
        }
        bindings = dict.fromkeys(["prompt", "seed", "width", "height", "frames"], "2.amount")
        bindings |= {"image": "1.image", "sampler": 2}
        return backend(tmp_path, graph, None, bindings=bindings, url=servers[-1].url), exchanges

    yield start
    for server in servers:
        server.close()


@pytest.mark.parametrize("name", ["success", "rerun_with_nonce"])
def test_recorded_successes_give_a_link(replay, name):
    server, _ = replay(name)
    link = server.poll(server.submit({}))
    assert link.url.endswith("_.mp4&subfolder=video&type=output")


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [
        ("cached_identical", Failed, "from its cache"),
        ("cached_new_prefix", Failed, "from its cache"),
        ("execution_error", Failed, r"node 1 \(LoadImage\): cannot identify image"),
        ("partial_validation", Rejected, "bigger than max of 120.0: fps"),
    ],
)
def test_recorded_failures_are_named(replay, name, error, cause):
    server, _ = replay(name)
    with pytest.raises(error, match=cause):
        server.poll(server.submit({}))


def test_a_recorded_job_runs_and_is_then_interrupted(replay):
    server, _ = replay("interrupted")
    task = server.submit({})
    assert server.poll(task) is None
    with pytest.raises(Failed, match="interrupted"):
        server.poll(task)


def test_recorded_validation_errors_are_named(replay):
    server, _ = replay("validation_errors")
    for cause in ("absent.png", "min of 1", "NoSuchNode", "missing.safetensors", "no outputs"):
        with pytest.raises(Rejected, match=cause):
            server.submit({})
    with pytest.raises(Uncertain, match="HTTP 500"):
        server.submit({})


def test_a_job_that_a_recorded_server_does_not_know_has_vanished(replay):
    server, exchanges = replay("misc")
    [name] = [e["path"].rpartition("/")[2] for e in exchanges if "/history/" in e["path"]]
    with pytest.raises(Vanished):
        server.poll({"id": name})
