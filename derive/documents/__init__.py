"""Find the formulas, hints and surrounding prose in a document, each with its place in the source file."""

from derive.documents.discovery import read_document, read_documents, read_formula, read_text
from derive.documents.pieces import Document, Heading, Hint, Math, Piece, Prose
from derive.documents.source import Position

__all__ = [
    "Document", "Heading", "Hint", "Math", "Piece", "Position", "Prose",
    "read_document", "read_documents", "read_formula", "read_text",
]  # fmt: skip
