"""The list of figures with their captions, and the writing of their files."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from samelaw.report import cases
from samelaw.report.figures import font, requests, response, state, style
from samelaw.report.figures.grids import case_grid
from samelaw.report.pages import Plate
from samelaw.report.subjects import Subject, cautions
from samelaw.report.tables import described, videos_link

DPI, CSS_DPI = 160, 100

# In the page's order. captions.yaml has their words.
FIGURES: dict[str, Callable[[Sequence[Subject]], Figure | None]] = {
    "gain_phase": response.gain_against_phase,
    "gain_trend": response.gain_against_trend,
    "ramp_speed": response.ramp_speed,
    "clip_length": requests.clip_length,
    "restitution": response.restitution,
    "contacts": state.contact_order,
    "locality": state.locality,
    "heights": state.heights,
    "barriers": state.barriers,
    "prompts": requests.named_against_neutral,
    "mechanisms": response.mechanisms,
    "integrity": requests.integrity,
    "cases_tracks": partial(case_grid, cases.track_cases),
    "cases_deflectors": partial(case_grid, cases.deflector_cases),
    "cases_state": partial(case_grid, cases.state_cases),
    "cases_prompts": partial(case_grid, cases.prompt_cases),
    "cases_lengths": partial(case_grid, cases.length_cases),
}

Pool = Callable[[Callable[[], None]], Executor]  # Starts processes that first call the function.
_held: list[Subject] = []  # In a worker, so that results are not sent again for each figure.


@contextmanager
def drawing(
    subjects: Sequence[Subject], folder: Path, pool: Pool | None
) -> Iterator[Iterator[Plate | None]]:
    """Draws beside the block, which gets each figure's plate, or None if it has no data."""
    if pool is None:
        yield (write_figure(subjects, folder, name) for name in FIGURES)
        return
    with pool(partial(_hold, subjects)) as workers:
        yield workers.map(partial(_write_held, folder), FIGURES)


def _hold(subjects: Sequence[Subject]) -> None:
    _held[:] = subjects


def _write_held(folder: Path, name: str) -> Plate | None:
    return write_figure(_held, folder, name)


def write_figure(subjects: Sequence[Subject], folder: Path, name: str) -> Plate | None:
    settings = style.SETTINGS | {"font.family": list(font.families())}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The page has the name in full.
        figure = FIGURES[name](subjects)
        if figure is None:
            return None
        if cautions(subjects):
            figure.supxlabel("Caution: see report", x=0.005, ha="left", size=7, color="#a83a00")
        _lay_out(figure)
        figure.savefig(folder / f"{name}.png", dpi=DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    words = described("captions")[name]
    width, height = (round(CSS_DPI * side) for side in figure.get_size_inches())
    link = videos_link(**words.get("videos", {}))
    return Plate(name, words["title"], words["caption"], link, (width, height))


def _lay_out(figure: Figure) -> None:
    """Once and for all: while a figure has a layout engine, each file of it is drawn twice."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(DPI)
        FigureCanvasAgg(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)
