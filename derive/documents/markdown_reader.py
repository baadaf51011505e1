"""Read Markdown, as GitHub, MyST, Quarto and Pandoc write it.

markdown-it finds the blocks. It keeps no columns, so formulas are then found in the source itself. A formula that has
begun runs on through a line that looks like a heading or like indented code.
"""

from collections.abc import Iterator

from derive.documents.inputs import Inputs
from derive.documents.latex_reader import LatexReader
from derive.documents.markdown_blocks import Block, blocks
from derive.documents.metadata import learn_from_metadata
from derive.documents.pieces import Heading, Piece, Prose, in_heading
from derive.documents.running_text import Scanner
from derive.documents.source import Source
from derive.documents.tex.macros import Macros


def read_markdown(source: Source, macros: Macros, inputs: Inputs, has_front_matter: bool = True) -> Iterator[Piece]:
    end = len(source.text)
    found = [*blocks(source, has_front_matter), Block("code", end, end)]
    fences = [block.start for block in reversed(found) if block.kind == "code"]
    scanner, offset = Scanner(source, macros), 0
    for block in found:
        while fences[-1] < block.start:
            fences.pop()
        offset = yield from scanner.running_text(offset, block.start, fences[-1])
        if offset <= block.start:
            yield from _block(block, source, macros, inputs)
            offset = block.end


def _block(block: Block, source: Source, macros: Macros, inputs: Inputs) -> Iterator[Piece]:
    kind, start, end, text = block
    match kind:
        case "code" | "indented":
            yield Prose("\n\n")
        case "math":
            yield from Scanner(source, macros).formula(start, end, display=True)
        case "field":
            yield from in_heading(
                Scanner(source, macros, is_quoted=source.text.startswith('"', start)).span(start, end)
            )
        case "metadata":
            learn_from_metadata(macros, text)
        case "hidden":
            macros.learn(source.text[start:end])
        case "latex":
            yield from LatexReader(macros, inputs).read(source, start, end)
        case "rst":
            from derive.documents.rst_reader import RstReader  # docutils is slow to import

            yield from RstReader(source, macros, inputs, start).read(text)
        case "include":
            yield from inputs.page(text, lambda page: read_markdown(page, macros, inputs), source, start, end)
        case _:
            yield Heading(int(kind[1]), text)
            yield from in_heading(Scanner(source, macros).span(start, end))
