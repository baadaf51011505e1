"""Read the Markdown and LaTeX cells of a Jupyter notebook. A macro defined in one cell holds in the later ones."""

import json
from collections.abc import Iterator

from derive.documents.inputs import Inputs
from derive.documents.latex_reader import LatexReader
from derive.documents.markdown_reader import read_markdown
from derive.documents.pieces import Piece, Prose
from derive.documents.source import Source
from derive.documents.tex.macros import Macros
from derive.errors import DeriveError


def read_notebook(text: str, name: str, macros: Macros, inputs: Inputs) -> Iterator[Piece]:
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text.lstrip("\ufeff"))["cells"]]
    except json.JSONDecodeError as error:
        raise DeriveError(f"{name}:{error.lineno}:{error.colno}: not a notebook: {error.msg}") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise DeriveError(f"{name} is not a notebook of format 4: it needs a list of cells with sources") from error
    for number, (kind, source) in enumerate(cells, 1):
        magic = source.partition("\n")[0].strip() if kind == "code" else ""
        if kind == "markdown" or magic == "%%markdown":
            yield from read_markdown(Source(source, name, number), macros, inputs, has_front_matter=False)
        elif magic == "%%latex":
            yield from LatexReader(macros, inputs).read(Source(source, name, number))
        yield Prose("\n\n")
