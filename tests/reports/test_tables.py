import csv
import html
import io
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from nnlab.reports.tables import TextTable, setting_text
from nnlab.storage.csv_text import csv_text


def read(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1"])
def test_a_formula_becomes_text_in_csv(text):
    assert read(csv_text([text], [[text]])) == [["'" + text]] * 2


@pytest.mark.parametrize("value", [-1, "-1", "+1", "-1.5e-3", -0.1, "-", "+", "a,b", 'a"b', "a\nb"])
def test_other_values_keep_their_spelling_in_csv(value):
    assert read(csv_text(["x"], [[value]]))[1] == [str(value)]


def test_a_carriage_return_starts_no_row():
    assert len(read(csv_text(["x"], [["a\r=1+1"]]))) == 2


@given(st.text("ab1 <>|$^*_`[]()\\&#~!;", min_size=1).map(str.strip))
@example("<script>alert(1)</script>")
@example("a|b")
@example("$x^$")
@example("a\\|b")
@example("_a_b_")
def test_any_name_survives_a_markdown_renderer(name):
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    page = renderer.render(TextTable(["name", "rows"], [[name, 7]]).as_markdown())
    cells = re.findall(r"<td[^>]*>([^<]*)</td>", page)
    assert [html.unescape(cell) for cell in cells] == [name, "7"]


def test_text_is_flush_left_and_figures_flush_right():
    table = TextTable(["Name", "Score"], [["a", "9.5%"], ["longer", None]])
    assert table.as_text() == "Name    Score\na        9.5%\nlonger      –"


def test_control_characters_do_not_reach_the_terminal():
    assert TextTable(["a"], [["\x1b[2J\n"]]).as_text() == "a\n\\x1b[2J\\n"


def test_settings_read_as_in_a_config():
    value = [{"pca": {"components": 50, "whiten": True}}, None, 10.0]
    assert setting_text(value) == "[{pca: {components: 50, whiten: true}}, none, 10]"
