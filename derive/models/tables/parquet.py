"""A Parquet file, of which only the columns in use are read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from derive.binding.data import stored_index
from derive.models.tables.cells import cleaned
from derive.models.tables.sources import Source


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = pq.ParquetFile(pa.OSFile(str(path)))  # a bare path could be taken for a URL
        schema = self._file.schema_arrow
        self._stored_names = schema.names
        self.names, self.index = list(map(cleaned, schema.names)), list(map(cleaned, stored_index(schema)))

    def columns(self, positions: Sequence[int]) -> list[Any]:
        names = [self._stored_names[k] for k in positions]
        columns = map(self._file.read(names).column, names)
        return [each.cast(each.type.value_type) if pa.types.is_dictionary(each.type) else each for each in columns]
