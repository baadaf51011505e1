"""Tables in delimited text, workbooks and Parquet files. A cell that cannot be read is an error, never a lost row."""

from derive.models.tables.cells import cleaned
from derive.models.tables.csv_writer import as_csv
from derive.models.tables.table import Table

__all__ = ["Table", "as_csv", "cleaned"]
