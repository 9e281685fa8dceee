"""Reading back what a page and its figures show."""

import base64
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

from matplotlib.lines import Line2D

from nnlab.experiment.pages import page_of
from nnlab.reports.files import page_figures
from nnlab.reports.html import page_html

AWKWARD = ["<script>alert(1)</script>", "a|b", "$x^$", '" onload="x']


class ParsedPage(HTMLParser):
    def __init__(self, *folders):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page_html(page_of(folders)))
        self.images = {a["alt"]: a["src"] for tag, a in self.tags if tag == "img"}

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts += filter(None, [data.strip()])

    def after(self, text, count):
        start = self.texts.index(text) + 1
        return self.texts[start : start + count]


def content(address):
    return io.BytesIO(base64.b64decode(address.partition(",")[2]))


def words(address):
    return {text.strip() for text in ElementTree.parse(content(address)).getroot().itertext()}


def drawn(*folders):
    """By figure, and by name in its legend: the points of the line that looks so."""
    return {name: _lines(figure) for name, figure in page_figures(page_of(folders)).items()}


def _lines(figure):
    points = {_look(line): line.get_xydata().tolist() for line in figure.axes[0].lines}
    return {
        text.get_text(): points.get(_look(handle))
        for legend in figure.legends
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
        if isinstance(handle, Line2D)
    }


def _look(line):
    return line.get_color(), line.get_linestyle(), line.get_marker(), line.get_alpha()
