"""A page as HTML: one file without scripts that fetches nothing, or a part of a notebook."""

import base64
import io

import jinja2
from PIL import Image

from nnlab.core.arrays import Array
from nnlab.reports.blocks import Page
from nnlab.reports.charts import Chart
from nnlab.reports.tables import cell_text, numeric_columns


def page_html(page: Page, *, in_notebook: bool = False) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nnlab.reports", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "numeric_columns": numeric_columns,
        "text": cell_text,
        "svg": _svg,
        "png": _png,
        "kind": lambda block: type(block).__name__,
    }
    return environment.get_template("page.html").render(page=page, in_notebook=in_notebook)


def _svg(chart: Chart) -> str:
    return _address("image/svg+xml", chart.figure().content("svg", dpi=200))


def _png(image: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "png")
    return _address("image/png", file.getvalue())


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
