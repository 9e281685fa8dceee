"""A table as a LaTeX `tabular` that needs no package. Users' text stays text."""

import re

from nnlab.reports.tables import TextTable, cell_text, numeric_columns

LONGEST_LINE = 40  # characters in a cell; a column with more wraps
ESCAPES = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        # After the end of a row, [ and * would be its options.
        **{char: f"{{{char}}}" for char in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "–": r"\textendash{}",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "²": r"\textsuperscript{2}",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
    }
)


def latex_text(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", text.translate(ESCAPES))  # two hyphens would make a dash


def latex_table(table: TextTable) -> str:
    cells = table.cells()
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    wide = sum(width > LONGEST_LINE for width in widths)
    columns = [
        "r" if numeric else f"p{{{0.5 / wide:.2f}\\linewidth}}" if width > LONGEST_LINE else "l"
        for numeric, width in zip(numeric_columns(cells), widths, strict=True)
    ]
    header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in cells)
    lines = [
        *(f"% {cell_text(text)}" for text in (table.title, table.note) if text),
        f"\\begin{{tabular}}{{{''.join(columns)}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
