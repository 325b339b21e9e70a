"""Matplotlib's own font, cut down once. Each PDF would otherwise parse all its 6,000 glyphs."""

import os
from functools import cache
from multiprocessing.util import Finalize
from tempfile import NamedTemporaryFile

from fontTools import subset
from matplotlib import get_data_path
from matplotlib.font_manager import FontEntry, fontManager

WHOLE, SMALL = "DejaVu Sans", "DejaVu Sans, cut down"
LETTERS = "".join(map(chr, range(32, 127))) + "°−"


@cache
def families() -> tuple[str, str]:
    """For `font.family`. Letters that the small font lacks come from the whole one."""
    options = subset.Options(glyph_names=True, recommended_glyphs=True)
    options.drop_tables.append("FFTM")  # fontTools would drop it too, but with a warning.
    cutter = subset.Subsetter(options)
    cutter.populate(text=LETTERS)
    with (
        NamedTemporaryFile(suffix=".ttf", delete=False) as file,
        subset.load_font(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", options) as font,
    ):
        cutter.subset(font)
        font.save(file)
    # Unlike `atexit`, this runs only in the process that created the file, never in a fork.
    Finalize(None, os.unlink, [file.name], exitpriority=0)
    fontManager.ttflist.append(FontEntry(fname=file.name, name=SMALL, size="scalable"))
    return SMALL, WHOLE
