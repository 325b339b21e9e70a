"""Writes a study's report folder and its metrics."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from samelaw.report import sheets, tables
from samelaw.report.figures.plates import Pool, drawing
from samelaw.report.gallery import FootageByVideo, place_footage, write_gallery
from samelaw.report.latex import latex
from samelaw.report.pages import Section, sections, write_pages
from samelaw.report.results import SubjectResult
from samelaw.report.spreadsheet import write_csv
from samelaw.report.subjects import Subject, cautions, subjects_of
from samelaw.report.tables import Table


def write_report(
    results: Sequence[SubjectResult],
    folder: Path,
    footage: FootageByVideo | None = None,
    pool: Pool | None = None,
) -> Path:
    """Returns the front page. A video without `footage` is shown on a drawing of its scene."""
    subjects, footage = subjects_of(results), footage or {}
    for name in ("figures", "tables"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    with drawing(subjects, folder / "figures", pool) as plates:
        places = place_footage(subjects, footage, folder)
        write_gallery(subjects, footage, places, folder / "data")
        experiments = sections(subjects)
        named = {
            "table1": tables.table_one(subjects),
            "integrity": tables.integrity_table(subjects),
            "mechanisms": tables.mechanisms_table(subjects),
            "predictions": tables.predictions_table(subjects),
        }
        _write_latex(subjects, named, experiments, folder / "tables")
        _write_sheets(subjects, places, experiments, folder)
        write_pages(
            subjects,
            experiments,
            folder,
            tables=named,
            plates=[plate for plate in plates if plate],
            packed=sum(each.packed for each in footage.values()),
            linked=sum(not each.packed for each in footage.values()),
        )
    return folder / "index.html"


def write_metrics(results: Sequence[SubjectResult], path: Path) -> None:
    text = json.dumps(sheets.metrics(subjects_of(results)), indent=1)
    path.write_text(text + "\n", encoding="utf-8")


def _write_latex(
    subjects: Sequence[Subject],
    named: Mapping[str, Table | None],
    experiments: Sequence[Section],
    folder: Path,
) -> None:
    paper, notes = tables.described("published"), cautions(subjects)
    credit = f"Published figures: {paper['credit']}. {paper['note']}"
    every = {**named, **{f"experiment-{each.stem}": each.main for each in experiments}}
    for name, table in every.items():
        if table:
            text = latex(table, [credit] * (name == "table1") + notes)
            (folder / f"{name}.tex").write_text(text, encoding="utf-8")


def _write_sheets(
    subjects: Sequence[Subject],
    places: Mapping[tuple[str, str], str],
    experiments: Sequence[Section],
    folder: Path,
) -> None:
    videos, summary = sheets.videos(subjects, places), sheets.summary(subjects)
    every = {
        "table1": sheets.table_one(subjects),
        "videos": videos,
        "summary": summary,
        "tables/columns": sheets.columns(videos),
        "tables/plots": sheets.plotted(subjects),
        "tables/integrity": sheets.integrity(subjects),
        "tables/mechanisms": [row for row in summary if row["cell"] == "mechanisms"],
        "tables/predictions": sheets.predictions(subjects),
    }
    for each in experiments:
        own = [row for row in summary if row["experiment"] == each.name]
        every[f"tables/experiment-{each.stem}"] = own
    for name, records in every.items():
        if records:
            write_csv(records, folder / f"{name}.csv")
