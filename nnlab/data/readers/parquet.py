"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet

from nnlab.core.errors import InputError
from nnlab.data.readers.arrays import as_table
from nnlab.data.readers.hints import Hints
from nnlab.data.readers.packing import check_size
from nnlab.data.table import Objects


def read_parquet(content: bytes, hints: Hints) -> Objects:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
    about = file.metadata
    check_size(8 * about.num_rows * about.num_columns)
    check_size(sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups)))
    for field in file.schema_arrow:
        if pa.types.is_nested(field.type):
            raise InputError(f"its column {field.name} has several values in a cell. Remove it.")
    frame = file.read().to_pandas(date_as_object=False, integer_object_nulls=True)
    return {"": as_table(frame)}
