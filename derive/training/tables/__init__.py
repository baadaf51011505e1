"""Tables in delimited text, workbooks and Parquet files. A cell that cannot be read is an error, never a lost row."""

from derive.training.tables.cells import cleaned
from derive.training.tables.table import Table
from derive.training.tables.writing import as_csv

__all__ = ["Table", "as_csv", "cleaned"]
