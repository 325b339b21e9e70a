"""Sheets are read back by code that shares nothing with their writers."""

import re
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from scipy.spatial import KDTree
from support import scenes
from support.studies import samelaw

from samelaw import api
from samelaw.world.profile import evaluate
from samelaw.world.scene_file import save_scene

SVG = "{http://www.w3.org/2000/svg}"


def read_dxf(path):
    """The outlines, from the file's bare pairs of group code and value."""
    lines = [line.strip() for line in path.read_text().splitlines()]
    assert lines[lines.index("$INSUNITS") + 2] == "4"  # Millimetres.
    entities = []
    for code, value in zip(lines[::2], lines[1::2], strict=True):
        if code == "0":
            entities.append((value, {}))
        else:
            entities[-1][1].setdefault(code, []).append(value)
    polylines = [fields for kind, fields in entities if kind == "LWPOLYLINE"]
    assert all(int(fields["70"][0]) & 1 for fields in polylines)  # Closed.
    return [np.array([fields["10"], fields["20"]], float).T for fields in polylines]


def read_svg(path):
    root = ElementTree.parse(path).getroot()
    size = [root.get(side).removesuffix("mm") for side in ("width", "height")]
    assert root.get("width").endswith("mm") and root.get("viewBox").split() == ["0", "0", *size]
    outlines = []
    for shape in root.iter(f"{SVG}path"):
        assert shape.get("d").endswith("Z")
        points = np.array(re.findall(r"-?[\d.]+", shape.get("d")), float).reshape(-1, 2)
        assert (points >= 0).all() and (points <= np.array(size, float)).all()
        outlines.append(points * [1, -1])
    return outlines


READERS = {".dxf": read_dxf, ".svg": read_svg}


def cut(scene, suffix, folder):
    api.sheet(scene, folder / f"cut{suffix}")
    return READERS[suffix](folder / f"cut{suffix}")


def top_edge_error(outline, scene):
    """How far the scene's edge strays from the outline, once their top left corners meet."""
    x = np.linspace(*scene.rail.span, 5003)
    edge = 1000 * np.column_stack([x, evaluate(scene.rail.profile, x)[0]])
    left = outline[outline[:, 0] < outline[:, 0].min() + 1e-3]
    closed = np.vstack([outline, outline[:1]]) - left[left[:, 1].argmax()] + edge[0]
    arc = np.r_[0, np.cumsum(np.hypot(*np.diff(closed, axis=0).T))]
    dense = [np.interp(np.arange(0, arc[-1], 0.01), arc, axis) for axis in closed.T]
    return KDTree(np.column_stack(dense)).query(edge)[0].max()


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize(
    "name", ["track_broadband_00", "ramp_60", "barrier_1p200", "chute_8", "deflector_single_00"]
)
def test_both_plates_match_the_edge_within_a_twentieth_of_a_millimetre(name, suffix, tmp_path):
    scene = scenes.scene(name)
    length = 1000 * np.ptp(scene.rail.span)
    plates = [o for o in cut(scene, suffix, tmp_path) if abs(np.ptp(o[:, 0]) - length) < 1e-3]
    assert len(plates) == 2
    assert max(top_edge_error(plate, scene) for plate in plates) < 0.05
    assert abs(np.ptp(plates[0][:, 1]) - np.ptp(plates[1][:, 1])) == pytest.approx(8, abs=1e-3)


@pytest.mark.parametrize("suffix", READERS)
def test_every_piece_is_there_and_none_overlaps(suffix, tmp_path):
    outlines = cut(scenes.scene("deflector_regular_00"), suffix, tmp_path)
    sizes = [tuple(np.ptp(outline, axis=0).round(2)) for outline in outlines]
    # Plates reach from the board to the front of their lips: 27.9 + 17 + 5 mm.
    assert sizes.count((120, 49.9)) == 3 and sizes.count((120, 5)) == 6
    assert sizes.count((49.9, 46)) == 2 and sizes.count((20, 24)) == 2
    boxes = np.array([(outline.min(axis=0), outline.max(axis=0)) for outline in outlines])
    meet = (boxes[:, None, 0] < boxes[None, :, 1] + 2).all(axis=2)
    assert (meet & meet.T).sum() == len(outlines)


@pytest.mark.parametrize(("paper", "size"), [("a4", (297, 210)), ("letter", (279.4, 215.9))])
def test_the_tiles_join_into_the_board_at_full_size(paper, size, tmp_path):
    scene, dots = scenes.scene("track_f3_00"), 4  # A millimetre.
    api.sheet(scene, tmp_path / "template.pdf", paper=paper)
    pages = list(pypdfium2.PdfDocument(tmp_path / "template.pdf"))
    assert len(pages) == 2 + 4 * 5
    assert np.array(pages[2].get_size()) * 25.4 / 72 == pytest.approx(size, abs=0.01)

    def tile(page):
        image = page.render(dots * 25.4 / 72, grayscale=True).to_numpy().squeeze()
        left, top = (np.array(image.shape[::-1]) - dots * np.array([250, 175])) // 2
        return image[top : top + 175 * dots, left : left + 250 * dots]

    rows = [np.hstack([tile(page) for page in pages[2 + 5 * r : 7 + 5 * r]]) for r in range(4)]
    board = np.vstack(rows[::-1])[::-1]

    def darkest(points):
        x, y = (1000 * dots * points).astype(int).T
        return np.min([board[y + dy, x] for dy in (-1, 0, 1)], axis=0)

    x = np.linspace(0.14, 1.07, 200)
    far_edge = np.column_stack([x, evaluate(scene.rail.profile, x)[0] + 0.004])
    assert darkest(far_edge).max() < 170
    assert np.median(darkest(far_edge + np.array([0, 0.0015]))) == 255
    squares = scene.board.white_squares
    outward = np.sign(squares - squares.mean(axis=1, keepdims=True)).reshape(-1, 2)
    assert darkest(squares.reshape(-1, 2) - 0.001 * outward).min() > 200
    assert darkest(squares.reshape(-1, 2) + 0.001 * outward).max() < 50


def test_a_scenes_name_stays_text(tmp_path):
    path = tmp_path / "a) Tj (<b>&ü.yaml"
    save_scene(scenes.scene("chute_0"), path)
    assert samelaw("sheet", path, "-o", tmp_path / "t.pdf") == 0
    page = pypdfium2.PdfDocument(tmp_path / "t.pdf")[0]
    assert path.stem in page.get_textpage().get_text_bounded()


def test_another_suffix_is_refused_and_leaves_the_file(tmp_path, capsys):
    save_scene(scenes.scene("chute_0"), path := tmp_path / "scene.yaml")
    before = path.read_bytes()
    assert samelaw("sheet", path, "-o", path) == 2
    assert ".dxf or .svg" in capsys.readouterr().err and path.read_bytes() == before
