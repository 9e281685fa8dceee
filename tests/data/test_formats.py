"""Workbooks, Parquet, ARFF, LIBSVM, MATLAB, R's matrices, encodings, and data in two files."""

import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from nnlab.config.loading import load_config
from nnlab.core.errors import InputError
from nnlab.data.loading import load_dataset
from nnlab.data.new_rows import read_labelled, read_new_rows

RANDOM = np.random.default_rng(0)
X, Y = RANDOM.normal(size=(30, 4)).round(3) * (RANDOM.random((30, 4)) < 0.7), np.arange(30) % 3
FRAME = pd.DataFrame({"Größe": X[:, 0], "city": ["Zürich", "Genève", None] * 10, "label": Y})
SPACES = ("office", "table", "text")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def ods(*rows):
    """Rows of XML, in a sheet that ends as LibreOffice ends a formatted one."""
    spaces = (f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in SPACES)
    empty = ods_row('<table:table-cell table:number-columns-repeated="1024"/>', times=10**6)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
            f'<table:table table:name="Data">{"".join(rows)}{empty}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def ods_row(*cells, times=1):
    cells = "".join(cell if str(cell).startswith("<") else ods_cell(cell) for cell in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


def ods_cell(value, kind="float", more=""):
    kind = 'string"' if isinstance(value, str) else f'{kind}" office:value="{value}"'
    text = f"<text:p>{value}</text:p>"
    return f'<table:table-cell office:value-type="{kind} {more}>{text}</table:table-cell>'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_text_as_excel_saves_it(encoding, load, write):
    path = write(FRAME.to_csv(index=False, sep=";", decimal=",").encode(encoding))
    assert load(path).fingerprint == load(FRAME).fingerprint


def test_a_sheet_below_a_title_and_beside_notes(load, write):
    rows = [["", *FRAME.columns], *(["", *row] for row in FRAME.astype(object).fillna("").values)]
    path = write(workbook(notes=[["Read me"], ["Soon"]], data=[["Survey"], [], *rows]), "b.xlsx")
    dataset = load(path, test=None)
    assert dataset.fingerprint == load(FRAME, test=None).fingerprint
    assert (dataset.source_unit, dataset.train.sources[0]) == ("row", 4)


def test_sheets_are_chosen_like_objects(load, write):
    rows = [["a", "label"], [1.071, "u"], [945, "v"]]
    assert len(load(write(workbook(Train=rows, Test=rows[:2]), "b.xlsx")).test) == 1
    path = write(workbook(May=rows, June=rows), "b.xlsx")
    with pytest.raises(InputError, match=r"(?s)not clear.*May: 2 x 2"):
        load(path)
    assert load(path, x="June", test=None).train.x.tolist() == [[1.071], [945]]


def test_a_merged_cell_holds_for_all_its_rows(load, tmp_path):
    FRAME.dropna().sort_values("city").set_index(["city", "label"]).to_excel(tmp_path / "b.xlsx")
    assert load(tmp_path / "b.xlsx", test=None).train.x[:, 0].tolist() == [0] * 10 + [1] * 10


def test_ods_with_repeated_rows_and_merged_cells(load, write):
    content = ods(
        ods_row("city", "Größe", "label"),
        ods_row(ods_cell("Zürich", more='table:number-rows-spanned="2"'), 1.5, "u"),
        ods_row("<table:covered-table-cell/>", 2, "v"),
        ods_row("Genève", 0.25, "u", times=2),
    )
    text = "city,Größe,label\nZürich,1.5,u\nZürich,2,v\n" + "Genève,0.25,u\n" * 2
    expected = load(write(text), test=None).fingerprint
    assert load(write(content, "t.ods"), test=None).fingerprint == expected


def test_ods_that_repeats_a_cell_past_the_limit_is_refused(load, write):
    row = ods_row(ods_cell(1, more='table:number-columns-repeated="1000"'), times=10**6)
    with pytest.raises(InputError, match="1,000,000 rows and 1,000 columns"):
        load(write(ods(row), "t.ods"))


def test_a_sheet_gives_percentages_as_the_model_knows_them(load, write):
    layout = load(write("rate,share,y\n10%,0.1,1.5\n80%,0.7,2.5\n"), test=None).layout
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C2"] = "Share", "Rate"
    for place, value in {"B3": 0.5, "C3": 0.07, "B4": 0.25, "C4": 2}.items():
        book.active[place] = value
        book.active[place].number_format = "0.0%"
    book.save(excel := io.BytesIO())
    rows = ([ods_cell(value, "percentage") for value in row] for row in ([0.5, 0.07], [0.25, 2]))
    for content in (excel.getvalue(), ods(ods_row("Share", "Rate"), *(ods_row(*r) for r in rows))):
        assert read_new_rows(write(content, "new"), layout).x.tolist() == [[7, 0.5], [200, 0.25]]


@pytest.mark.parametrize(
    "options", ["", ", row.names = FALSE", ", quote = FALSE", ", row.names = paste0('r', 1:30)"]
)
@pytest.mark.parametrize("order", ["1:4", "c(2, 1, 3, 4)"])
def test_write_table_with_a_date_and_time(options, order, load, run_r, tmp_path):
    run_r(f"""when <- as.POSIXct("2024-01-01", tz = "UTC") + 3600 * 7 * 0:29
        d <- data.frame(when, kind = c("a", "b", "c"), size = sin(1:30), label = 0:1)[{order}]
        write.table(d, "t.txt"{options}); write.csv(d, "t.csv", row.names = FALSE)""")
    assert load(tmp_path / "t.txt").fingerprint == load(tmp_path / "t.csv").fingerprint


@pytest.mark.parametrize("row_name", ["", '"{}" '])
def test_a_date_and_a_time_under_two_headings_stay_apart(row_name, load, write):
    rows = (f"{row_name.format(k)}2024-01-{k:02} {k:02}:30:00 {k % 2}\n" for k in range(1, 21))
    layout = load(write("date time label\n" + "".join(rows)), test=None).layout
    assert layout.columns[:2] == ("date", "time")


def test_sparse_arff(load, write):
    head = "@relation r\n@attribute a numeric\n@attribute zone {'x, y', z}\n"
    head += "@attribute class {no,yes}\n@data\n"
    dense = load(write(head + "1.5,z,yes\n0,'x, y',no\n?,'x, y',yes\n"), test=None)
    dataset = load(write(head + "{0 1.5,1 z, 2 yes}\n{}\n\n{0 ?, 1 'x, y', 2 yes}\n"), test=None)
    assert dataset.fingerprint == dense.fingerprint
    assert dataset.train.sources.tolist() == [6, 7, 9]
    for row in ("{3 1}", "{0 1}, {5}", "{0 1", "{a 1}"):
        with pytest.raises(InputError, match="line 7 is not"):
            load(write(f"{head}{{0 1}}\n{row}\n"))


def test_matlab_7_3_is_refused_with_the_way_to_convert_it(load, write):
    with pytest.raises(InputError, match=r"save\('new.mat', '-struct', 'data', '-v7'\)"):
        load(write(b"MATLAB 7.3 MAT-file, Platform: PCWIN64".ljust(512) + b"\x89HDF", "t.mat"))


def test_parquet(load, tmp_path):
    FRAME.astype({"city": "category"}).to_parquet(tmp_path / "t.parquet")
    assert load(tmp_path / "t.parquet").fingerprint == load(FRAME).fingerprint


def test_arff_with_quotes_comments_and_gaps(load, write):
    path = write(
        "% Plants\n@RELATION plants\n@ATTRIBUTE 'leaf size' REAL\n@attribute zone {NA,'a, b'}\n"
        "@attribute class{1,2}\n\n@DATA\n1.5, NA, 1\n% a remark\n?,'a, b',2\n\n2,?,1\n"
    )
    dataset = load(path, test=None)
    assert dataset.layout.columns == ("leaf size", "zone")
    assert dataset.layout.categories == {1: ("NA", "a, b")}
    assert_array_equal(dataset.train.x, [[1.5, 0], [np.nan, 1], [2, np.nan]])
    assert dataset.train.sources.tolist() == [8, 10, 12]


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(zero_based, load, write, tmp_path):
    dump_svmlight_file(X, Y, str(tmp_path / "t"), zero_based=zero_based, comment="Made up")
    dataset = load(tmp_path / "t", test=None)
    assert_array_equal(np.c_[dataset.train.x, dataset.train.y], np.c_[X, Y])
    narrow = read_new_rows(write("1 2:5\n0\n"), dataset.layout).x
    assert_array_equal(narrow, [np.eye(4)[1 + zero_based] * 5, np.zeros(4)])


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "y": Y},
        {"X": sparse.csc_array(X), "Y": Y[:, None], "about": "Made up"},
        {"set": {"features": X, "labels": np.array(["a", "bb", "c"], object)[Y]}},
    ],
)
def test_matlab(variables, load, tmp_path):
    savemat(tmp_path / "t.mat", variables, do_compression=True)
    train = load(tmp_path / "t.mat", test=None).train
    assert_array_equal(np.c_[train.x, train.y], np.c_[X, Y])


def test_the_matrix_packages_forms(load, run_r, tmp_path):
    run_r("""x <- Matrix::Matrix(c(0, 1.5, 0, 2, 0, 3), 3, sparse = FALSE); y <- c(0, 1, 0)
        save(x, y, file = "dge.rda"); x <- as(x, "TsparseMatrix"); save(x, y, file = "dgT.rda")""")
    for name in ("dge.rda", "dgT.rda"):
        assert load(tmp_path / name, test=None).train.x.tolist() == [[0, 2], [1.5, 0], [0, 3]]


@pytest.mark.parametrize("keys", ["x: x.csv, y: y.csv", "path: x.csv, y: y.csv"])
def test_labels_in_a_second_file_follow_their_ids(keys, write):
    write("id,a\n7,0.5\n8,1.5\n9,2.5\n", "x.csv")
    config = write(f"data: {{{keys}, test: none}}\nmodel: svm", "c.yaml")
    for labels in ("kind\nu\nv\nv\n", "id,kind\n9,v\n7,u\n8,v\n"):
        write(labels, "y.csv")
        train = load_dataset(load_config(config).data, 0).train
        assert (train.x.ravel().tolist(), train.y.tolist()) == ([0.5, 1.5, 2.5], [0, 1, 1])
    write("id,kind\n9,v\n7,u\n1,v\n", "y.csv")
    with pytest.raises(InputError, match=r"line 3, column id: .*y\.csv has no row"):
        load_dataset(load_config(config).data, 0)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1250", ["kobieta", "mężczyzna"]), ("cp1253", ["άνδρας", "γυναίκα"])],
)
def test_text_in_this_computers_own_encoding(encoding, words, load, write, monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    text = "x;label\n" + "".join(f"{k},5;{words[k % 2]}\n" for k in range(40))
    assert load(write(text.encode(encoding))).layout.classes == tuple(words)


def shown_as_percentages(form, rows):
    """A workbook of rate, size and y, in which rate and y show as percentages."""
    if form == "ods":
        kinds = ("percentage", "float", "percentage")
        body = (ods_row(*map(ods_cell, row, kinds, strict=False)) for row in rows)
        return ods(ods_row("rate", "size", "y"), *body)
    book = openpyxl.Workbook()
    for row in [[], [None, "rate", "size", "y"], *([None, *row] for row in rows)]:
        book.active.append(row)
    for cell in book.active["B"] + book.active["D"]:
        cell.number_format = form
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("form", ["0%", "0.0%", "ods"])
def test_a_model_remembers_that_its_sheet_showed_percentages(form, load, write):
    rows = [[0.5, 3.5, 0.015], [0.07, 1.5, 0.025], ["25%", 2.5, 0.045]]
    path = write(shown_as_percentages(form, rows), "book")
    for _ in ("parsed", "cached"):
        dataset = load(path, test=None)
        assert dataset.train.x[:, 0].tolist() == [0.5, 0.07, 0.25]
    layout = dataset.layout
    for text in ("rate,size,y\n50%,50,2%\n", "rate,size,y\n0.5,50,0.02\n"):
        new = read_labelled(write(text), layout)
        assert (new.x.tolist(), new.y.tolist()) == ([[0.5, 50]], [[0.02]])
    large = write(shown_as_percentages(form, [[50, 1, 0.5]]), "new")
    assert read_new_rows(large, layout).x.tolist() == [[50, 1]]
    for bare in (write("rate,size\n50,1\n"), pd.DataFrame({"rate": [50], "size": [1]})):
        with pytest.raises(InputError, match="rate may hold fractions or percentages"):
            read_new_rows(bare, layout)
    with pytest.raises(InputError, match="is in %, but the column has no unit"):
        read_new_rows(write("rate,size\n50%,1%\n"), layout)
