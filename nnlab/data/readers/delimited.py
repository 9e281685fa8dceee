"""CSV, TSV and other text files with a row on each line."""

import locale
import re
from contextlib import suppress

from nnlab.core.errors import InputError
from nnlab.data.readers import body, dialect
from nnlab.data.readers.conversion import Irregular, with_names_marked
from nnlab.data.readers.header import find_frame
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import unpacked_bytes
from nnlab.data.table import Objects

# Those in which Excel and Windows save text. Others, such as cp1250, look too much like cp1252 to
# be tried anywhere but on a computer that saves its own text so.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "cp932", "gb18030", "cp949")


def as_text(content: bytes) -> bytes:
    """In UTF-8, with one kind of line end and no blank lines at the end."""
    text = unpacked_bytes(content)
    if not text.isascii():
        import chardet

        encodings = (*_ENCODINGS, locale.getencoding())
        found = chardet.detect(
            text, max_bytes=len(text), include_encodings=encodings, prefer_superset=True
        )
        if not found["encoding"]:
            raise InputError("it is not in a format that nnlab reads. Save it as CSV.")
        if found["encoding"] != "utf-8":
            text = text.decode(found["encoding"]).encode()
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = text.replace(b"\0", b"")
    is_tidy = text.endswith(b"\n") and text[-2:-1] not in b"\n \x1a"  # which saves a copy
    return text if is_tidy else text.rstrip(b"\n \x1a") + b"\n"


def _quotes_everything(sample: bytes) -> bool:
    """Even numbers. Quotes then do not show that NA is a name."""
    unquoted = re.sub(rb'"[^"]*"', b"", sample[sample.find(b'"') :])
    return bool(re.search(rb'"-?\d[\d.,]*"', sample)) and not re.search(rb"\w", unquoted)


def read_delimited(content: bytes, hints: Hints) -> Objects:
    text = as_text(content)
    if has_quotes := b'"' in text:
        text = dialect.with_doubled_quotes(text)
    separator = dialect.find_separator(text, hints)
    if separator == " ":
        text = dialect.with_moments_quoted(text)
    frame = find_frame(
        dialect.first_records(text, separator), hints, quoted=b'\n"' in text[: 2**15]
    )
    if has_quotes and not _quotes_everything(text[: 2**15].rpartition(b"\n")[0]):
        text = with_names_marked(text)
    # Most files can be converted as they are. Others are first taken apart, row by row.
    if separator != " " and not (has_quotes and f'{separator} "'.encode() in text):
        with suppress(Irregular):
            return {"": body.from_text(text, separator, frame, hints, has_quotes)}
    return {"": body.from_records(dialect.records(text, separator), separator, frame, hints)}
