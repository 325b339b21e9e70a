"""Cut files. Outlines are red and labels blue, on layers of their own. Kerf is left out."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from samelaw.sheets.pieces import GAP, TEXT_HEIGHT, Piece

LABELS = "labels"


def write_dxf(cut: Sequence[Piece], path: Path) -> None:
    """Closed polylines, with a layer for each stock."""
    from ezdxf import colors, filemanagement, units, zoom  # Slow, and only this needs it.

    document = filemanagement.new("R2010", units=units.MM)
    space = document.modelspace()
    document.layers.add(LABELS, color=colors.BLUE)
    for stock in dict.fromkeys(piece.stock for piece in cut):
        document.layers.add(stock, color=colors.RED)
    for piece in cut:
        space.add_lwpolyline(piece.outline.round(4), close=True, dxfattribs={"layer": piece.stock})
        text = {"layer": LABELS, "insert": tuple(piece.label_place)}
        space.add_text(piece.label, height=0.7 * TEXT_HEIGHT, dxfattribs=text)
    zoom.extents(space)
    document.saveas(path)


def write_svg(cut: Sequence[Piece], path: Path) -> None:
    """Closed paths, with a group for each stock. One unit is a millimetre."""
    ends = [
        piece.label_place + np.array([0.6 * TEXT_HEIGHT * len(piece.label), 0]) for piece in cut
    ]
    width, height = np.ceil(np.vstack([*(piece.outline for piece in cut), *ends]).max(axis=0) + GAP)
    page = {
        "width": f"{width:g}mm",
        "height": f"{height:g}mm",
        "viewBox": f"0 0 {width:g} {height:g}",
    }
    root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | page)
    stroke = {"fill": "none", "stroke": "#ff0000", "stroke-width": "0.1"}
    groups = {
        stock: ElementTree.SubElement(root, "g", {"id": f"cut-{stock.replace(' ', '-')}"} | stroke)
        for stock in dict.fromkeys(piece.stock for piece in cut)
    }
    font = {"fill": "#0000ff", "font-family": "sans-serif", "font-size": f"{TEXT_HEIGHT:g}"}
    labels = ElementTree.SubElement(root, "g", {"id": LABELS} | font)
    for piece in cut:
        points = " L ".join(f"{x:.4f} {height - y:.4f}" for x, y in piece.outline)
        outline = ElementTree.SubElement(groups[piece.stock], "path", d=f"M {points} Z")
        ElementTree.SubElement(outline, "title").text = piece.name
        x, y = piece.label_place
        ElementTree.SubElement(
            labels, "text", x=f"{x:.1f}", y=f"{height - y:.1f}"
        ).text = piece.label
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
