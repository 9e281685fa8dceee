"""The page of a run, or of several."""

from collections.abc import Sequence
from pathlib import Path

from nnlab.experiment.sample import SAMPLE_FILE
from nnlab.reports.blocks import Page
from nnlab.reports.comparison_page import comparison_page
from nnlab.reports.page import run_page


def page_of(folders: Sequence[Path]) -> Page:
    if len(folders) > 1:
        return comparison_page(folders)
    if not (folders[0] / SAMPLE_FILE).exists():
        return run_page(folders[0])
    from nnlab.experiment.viewing import views_of  # the models are slow to import

    return run_page(folders[0], views_of(folders[0]))
