"""The report's tables, figures and files, from results without video."""

import csv
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support import subjects
from support.reports import changed, opened, result_of, small
from support.studies import CHECKOUT, new_study, repro, samelaw, set_params

from samelaw.readings.result import Readings
from samelaw.report import cases, sheets
from samelaw.report.figures import font, plates
from samelaw.report.subjects import subjects_of
from samelaw.report.tables import described
from samelaw.report.terminal import print_table_one
from samelaw.report.write import write_metrics, write_report
from samelaw.stats.clips import Design
from samelaw.vision.observation import Flag

HOSTILE = "=1+1 \"</script><img src=x onerror=alert(1)> \\input{/x} $_{ & % #^~' [2]\r\n@"


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(plates, "FIGURES", {})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plates, "FIGURES", {"restitution": plates.FIGURES["restitution"]})
        found = [small("oracle"), small("imitator")]
        return write_report(found, tmp_path_factory.mktemp("report")).parent


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A report in which every text of a user's is hostile."""
    clips = [replace(c, arm=HOSTILE) for c in subjects.clips("oracle", "deflectors", slice(8, 10))]
    clips = [replace(c, readings=Readings(c.readings.values | {HOSTILE: 1.0}, {})) for c in clips]
    own = result_of("x", {Design(HOSTILE, (HOSTILE,), HOSTILE): clips})
    plain = small("oracle")
    update = {"name": HOSTILE, "description": HOSTILE, "notes": (HOSTILE,)}
    update |= {"videos": own.videos + plain.videos, "rows": own.rows + plain.rows}
    result = changed(
        plain.model_copy(update=update), label=HOSTILE, prompt=HOSTILE, notes=(HOSTILE,)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plates, "FIGURES", {"restitution": plates.FIGURES["restitution"]})
        return write_report([result], tmp_path_factory.mktemp("hostile")).parent


def test_table_one_has_the_controls_known_values_and_verdicts(folder):
    table = pd.read_csv(folder / "table1.csv", index_col="subject")
    assert table.synthetic.all()
    assert table.restitution.tolist() == pytest.approx([0.85, 0.3], abs=0.02)
    assert table.restitution_verdict.tolist() == ["agrees", "differs"]
    assert table.response.tolist() == ["undecided", "differs"]
    assert table.restitution_videos.tolist() == [3, 3]
    assert table.gamma.isna().all()


def test_the_page_gives_verdicts_prompts_and_the_credited_paper(browser, folder):
    with opened(browser, folder / "index.html") as page:
        imitator = page.locator(".verdicts tr", has_text="imitator")
        expect(imitator.locator("td").first).to_contain_text(re.compile(r"Differs.*0\.3", re.S))
        expect(imitator.locator("td").last).to_contain_text(re.compile(r"Differs.*Tempo", re.S))
        oracle = page.locator(".verdicts tr", has_text="oracle")
        expect(oracle.locator("td").last).to_contain_text("Needs videos from clip_length")
        expect(page.locator("#prompts")).to_contain_text("ball rolls.")
        expect(page.locator("#table1")).to_contain_text("arXiv:2610.05135")
        imitator.get_by_role("link", name="Restitution").click()
        expect(page.locator("#list button")).to_have_count(3)
        page.get_by_label("Model").select_option("")
        expect(page.locator("#list button")).to_have_count(6)
        page.get_by_label("Experiment").select_option("tracks")
        expect(page.locator("#list button")).to_have_count(8)
        page.get_by_label("Scenes").select_option("f3")
        expect(page.locator("#list button")).to_have_count(2)


def test_table_one_needs_no_horizontal_scrolling_at_1280_pixels(browser, folder):
    with opened(browser, folder / "index.html", width=1280) as page:
        overflow = page.locator("#table1 .scroll").evaluate("e => e.scrollWidth - e.clientWidth")
        assert overflow == 0


def test_a_control_is_called_synthetic_in_every_output(folder, tmp_path, capsys):
    write_metrics([small("oracle")], tmp_path / "metrics.json")
    print_table_one([small("oracle")])
    assert list(json.loads((tmp_path / "metrics.json").read_text())) == ["oracle (synthetic)"]
    assert "oracle (synthetic)" in capsys.readouterr().out
    for file in folder.rglob("*"):
        if file.suffix in (".csv", ".tex", ".html", ".js") and "imitator" in file.read_text(
            "utf-8"
        ):
            assert "synthetic" in file.read_text("utf-8"), file
    figure = plates.FIGURES["restitution"](subjects_of([small("imitator")]))
    assert figure.axes[0].get_yticklabels()[0].get_text() == "imitator (synthetic)"


def test_the_video_table_loads_in_one_call_and_its_columns_are_documented(folder):
    videos = pd.read_csv(folder / "videos.csv")
    assert (len(videos), videos.restitution.dtype, videos.trackable.dtype) == (14, float, bool)
    columns = pd.read_csv(folder / "tables/columns.csv")
    assert columns.column.tolist() == list(videos)
    assert columns.meaning.notna().all()
    manual = (CHECKOUT / "docs/report.md").read_text(encoding="utf-8")
    assert [name for name in sheets.VIDEO_COLUMNS if f"`{name}`" not in manual] == []


def test_users_text_stays_text_in_the_browser(browser, hostile):
    for file in hostile.glob("*.html"):
        with opened(browser, file) as page:
            expect(page.locator("main")).to_contain_text("</script><img src=x")
            assert page.locator("img[src=x]").count() == 0
    with opened(browser, hostile / "index.html") as page:
        page.locator("#table1 a[href*='reading=restitution']").click()
        expect(page.locator("#list button")).to_have_count(3)
        expect(page.locator("#prompt")).to_have_text(HOSTILE)


def test_users_text_stays_text_in_a_spreadsheet(hostile):
    for file in hostile.rglob("*.csv"):
        with file.open(encoding="utf-8", newline="") as opened_file:
            cells = [cell for row in csv.reader(opened_file) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))], file
    assert set(pd.read_csv(hostile / "videos.csv").prompt) == {f"'{HOSTILE}"}


def test_users_text_stays_text_in_latex(hostile, tmp_path):
    files = sorted(hostile.glob("tables/*.tex"))
    assert all(r"\textbackslash{}input\{/x\}" in file.read_text("utf-8") for file in files)
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on the PATH")
    body = "\n\n".join(file.read_text("utf-8") for file in files)
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}"
    (tmp_path / "all.tex").write_text(document + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]


def test_an_experiment_and_reading_of_a_users_own_get_their_table(no_figures, tmp_path):
    clips = [
        replace(clip, readings=Readings(clip.readings.values | {"wobble": 7.25}, {}))
        for clip in subjects.clips("oracle", "ramps", slice(3))
    ]
    page = write_report([result_of("mine", {Design("loops"): clips})], tmp_path).read_text("utf-8")
    assert re.search(r'id="experiment-loops".*[Ww]obble.*7\.25', page, re.S)
    assert "7.25" in (tmp_path / "tables/experiment-loops.tex").read_text("utf-8")
    rows = pd.read_csv(tmp_path / "tables/experiment-loops.csv")
    assert set(rows[rows.reading == "wobble"].value) == {7.25}


def test_versions_departures_and_refusals_are_in_plain_view(no_figures, tmp_path, capsys):
    refused = changed(small("imitator"), refusal="blocked by moderation", readings=None, track=None)
    settings = {"model": {"departures": ["It runs 8 steps, not 40."]}}
    other = refused.model_copy(update={"measurement": "2+b", "settings": settings})
    page = write_report([small("oracle"), other], tmp_path).read_text("utf-8")
    print_table_one([small("oracle"), other])
    opening = page[: page.index('id="table1"')]
    assert "It runs 8 steps, not 40." in opening
    assert "7 videos refused: blocked by moderation" in opening
    for text in (opening, (tmp_path / "tables/table1.tex").read_text("utf-8")):
        assert "1+a: oracle; 2+b: imitator" in text
    assert "different versions" in capsys.readouterr().out
    assert set(pd.read_csv(tmp_path / "videos.csv").measurement) == {"1+a", "2+b"}


def seeds_of(control, experiment, readings):
    """One scene's result, with a video for each set of readings."""
    [clip] = subjects.clips(control, experiment, slice(1))
    clips = [
        replace(clip, seed=seed, readings=Readings({"trackable": True} | values, {}))
        for seed, values in enumerate(readings)
    ]
    return result_of(control, {Design(experiment): clips})


def chosen_seed(choose, result):
    [column] = choose(subjects_of([result]))
    return [video.seed for video in column.videos.values()]


def test_a_case_is_the_video_nearest_the_median_among_those_with_the_usual_outcome():
    exponents = [{"exponent": value} for value in (1.0, 1.9, 1.2)]
    unreadable = {"exponent": 1.2, "readable": False}
    assert chosen_seed(
        cases.track_cases, seeds_of("oracle", "tracks", [unreadable, *exponents])
    ) == [3]
    bounces = [(False, 0.5), (True, 0.9), (True, 0.4), (True, 0.1), (False, 0.7)]
    readings = [{"in_tray": in_tray, "restitution": value} for in_tray, value in bounces]
    assert chosen_seed(cases.deflector_cases, seeds_of("oracle", "deflectors", readings)) == [2]


def test_without_a_readable_video_the_case_is_a_typical_flagged_one_and_says_so():
    result = seeds_of("oracle", "tracks", [{"readable": False}] * 3)
    videos = [
        video.model_copy(update={"flags": (Flag(kind, "ball", 3, 0.1, ""),)})
        for video, kind in zip(result.videos, ["count", "missing", "missing"], strict=True)
    ]
    result = result.model_copy(update={"videos": videos})
    assert chosen_seed(cases.track_cases, result) == [1]
    figure = plates.FIGURES["cases_tracks"](subjects_of([result]))
    assert "altered scene" in [text.get_text() for text in figure.axes[0].texts]


def test_the_small_font_draws_any_name_as_the_whole_one_does(tmp_path, monkeypatch):
    shown = subjects_of([small("oracle").model_copy(update={"name": "Wave Модель é"})])

    def drawn(name):
        (tmp_path / name).mkdir()
        plates.write_figure(shown, tmp_path / name, "gain_phase")
        return [(tmp_path / name / f"gain_phase.{kind}").read_bytes() for kind in ("png", "pdf")]

    picture, document = drawn("small")
    monkeypatch.setattr(font, "families", lambda: [font.WHOLE])
    whole_picture, whole_document = drawn("whole")
    assert picture == whole_picture
    assert document.count(b"/FontFile2") > whole_document.count(b"/FontFile2")


def test_the_ramp_figure_shows_acceleration_and_a_held_speed():
    figure = plates.FIGURES["ramp_speed"](subjects_of([small("oracle"), small("imitator")]))
    oracle, imitator, physics = (line.get_xydata() for line in figure.axes[0].lines)
    half = (physics[1, 0] - physics[0, 0]) / 2
    square_root = np.sqrt(physics[:, 0] - half) + np.sqrt(physics[:, 0] + half)
    square_root /= square_root.mean()  # Steady acceleration averages a stretch's end speeds.
    assert physics[:, 1] == pytest.approx(square_root, abs=0.03)
    assert oracle[:, 1] == pytest.approx(square_root, abs=0.03)
    assert np.ptp(imitator[2:, 1]) < 0.05


@pytest.mark.slow
def test_every_experiment_has_its_table_and_every_figure_both_files(browser, tmp_path):
    designs = subjects.DESIGNS | {"tracks": Design("tracks", analyses=("mechanisms",))}
    picks = {"tracks": slice(0, 20, 3), "deflectors": slice(4, 12), "barriers": slice(None)}
    clips = {d: subjects.clips("imitator", e, picks.get(e, slice(3))) for e, d in designs.items()}
    result = result_of("imitator", clips)
    intact = Readings(result.videos[0].readings.values | {"intact": True}, {})
    videos = (result.videos[0].model_copy(update={"readings": intact}), *result.videos[1:])
    front = write_report([result.model_copy(update={"videos": videos})], tmp_path)
    assert list(plates.FIGURES) == list(described("captions"))
    for name in plates.FIGURES:
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    with opened(browser, front) as page:
        widths = "all => Promise.all(all.map((i) => (i.loading = 'eager') && i.decode()))"
        assert len(page.eval_on_selector_all("img", widths)) == len(plates.FIGURES)
        for name in designs:
            assert page.locator(f"#experiment-{name} td a").count(), name


@pytest.mark.slow
def test_the_report_of_the_authors_trajectories(browser, published, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = f"clips={published}/clips", "scenes=folder", f"scenes.folder={published}/scenes"
    assert samelaw("run", "model=folder", *sources) == 0
    [front] = Path.cwd().glob("data/runs/*/report/index.html")
    with opened(browser, front) as page:
        expect(page.locator(".verdicts tbody tr")).to_have_count(9)
        assert not re.search(r"\b(nan|None|inf|synthetic)\b", page.locator("main").text_content())
        page.locator("#table1 a[href*='reading=height_ratio']").first.click()
        page.locator("#list button").first.click()
        page.wait_for_function("document.getElementById('seek').value > 3")


@pytest.mark.slow
def test_dvc_shows_compares_and_plots_the_headline_readings(tmp_path):
    def run(*command):
        done = subprocess.run(command, cwd=study, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    study = new_study(tmp_path / "study", subjects=["oracle"])
    repro(study)
    run("git", "add", "-A")
    run("git", "-c", "user.name=x", "-c", "user.email=x@example.com", "commit", "-m", "first")
    set_params(study, subjects=["oracle", "low_restitution"])
    repro(study)
    assert "oracle (synthetic).restitution" in run("dvc", "metrics", "show")
    changes = json.loads(run("dvc", "metrics", "diff", "--json"))["data/metrics.json"]
    assert changes["low_restitution (synthetic).restitution"]["new"] == pytest.approx(0.5, abs=0.04)
    [plot] = json.loads(run("dvc", "plots", "show", "--json"))["data"]["Restitution"]
    bars = {bar["subject"]: float(bar["restitution"]) for bar in plot["content"]["data"]["values"]}
    assert bars["oracle (synthetic)"] == pytest.approx(0.85, abs=0.01)
    run("dvc", "plots", "diff")

    shutil.rmtree(study / "data/videos")  # As if only the trajectories were pulled.
    run("dvc", "repro", "--single-item", "--force", "report")
    assert not (study / "data/report/clips").exists()
    assert len(pd.read_csv(study / "data/report/videos.csv")) == 4
