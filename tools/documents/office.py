"""Reads Word, PowerPoint and Excel files with anydoc.

The text is written from anydoc's tree, because its Markdown would put backslashes among the document's own characters.
"""

import re
import zlib
from collections.abc import Iterable
from zipfile import BadZipFile

import anydoc

from tools.documents import document, ooxml, raised, tables
from tools.documents.document import Document

_LOCKED_PACKAGE = "EncryptedPackage".encode("utf-16-le")  # the stream in which Office wraps a locked file
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def parse(data: bytes, *, is_claimed: bool) -> Document:
    """`is_claimed` says whether its name or type makes it an Office file, and not just any archive."""
    found = anydoc.format_from_bytes(data)
    if not found and _LOCKED_PACKAGE in data:
        raise document.locked()
    try:
        tree = _tree(_marked(data, found), found, is_claimed)
        warning = ooxml.warning_for_workbook(data) if found == "xlsx" and data.startswith(b"PK") else ""
    except (BadZipFile, EOFError, NotImplementedError, zlib.error):
        raise document.damaged() from None
    blocks = tree.blocks
    if found in ("xlsx", "ods"):
        return Document("", _sheets(blocks), warning)
    title = _inlines(blocks[0].content) if blocks and blocks[0].kind == "heading" else ""
    text = "\n\n".join([_blocks(blocks), *(_blocks(note.blocks) for note in tree.notes)]).rstrip()
    return Document(title, tuple(text.removesuffix(ooxml.SLIDE_END).split(ooxml.SLIDE_END)))


def tabs(data: bytes) -> dict[str, list[tables.Row]]:
    """A workbook's cells as they are shown, by the names of its tabs."""
    found = anydoc.format_from_bytes(data)
    if not found and _LOCKED_PACKAGE in data:
        raise document.locked()
    by_name, name = {}, ""
    for block in _tree(data, found, is_claimed=True).blocks:
        if block.kind == "heading":
            name = _inlines(block.content)
        elif block.table:
            by_name[name] = _rows(block.table)
    return by_name


def _marked(data: bytes, found: anydoc.Format | None) -> bytes:
    """The file with what anydoc does not report written into its text."""
    if found == "rtf":
        return raised.in_rtf(data)
    if found in ("odt", "odp", "ods"):
        return raised.in_opendocument(data)
    return ooxml.marked(data) if found in ("docx", "pptx", "xlsx") and data.startswith(b"PK") else data


def _tree(data: bytes, found: anydoc.Format | None, is_claimed: bool) -> anydoc.Document:
    try:
        return anydoc.to_document(data, found)
    except anydoc.EncryptedError:
        raise document.locked() from None
    except anydoc.ResourceLimitError:
        raise document.too_complex() from None
    except anydoc.ConvertError:
        raise (document.damaged() if found or is_claimed else document.unsupported()) from None


def _sheets(blocks: list[anydoc.Block]) -> tuple[str, ...]:
    """In a workbook of several sheets, each begins with its name as a heading."""
    sheets: list[list[anydoc.Block]] = []
    for block in blocks:
        if block.kind == "heading" or not sheets:
            sheets.append([])
        sheets[-1].append(block)
    return tuple(map(_blocks, sheets))


def _blocks(blocks: Iterable[anydoc.Block] | None) -> str:
    return "\n\n".join(filter(str.strip, map(_block, blocks or ())))


def _block(block: anydoc.Block) -> str:
    if block.kind == "heading":
        return f"{'#' * (block.level or 1)} {_inlines(block.content)}"
    if listed := block.list:
        return "\n".join(_item(listed, number, item) for number, item in enumerate(listed.items, listed.start))
    if table := block.table:
        return tables.as_text(_rows(table))
    return block.text or _blocks(block.blocks) or _inlines(block.content)


def _item(listed: anydoc.List, number: int, item: anydoc.ListItem) -> str:
    return f"{item.marker_label or _marker(listed.marker, number)} " + re.sub("\n+", "\n  ", _blocks(item.blocks))


def _marker(style: str, number: int) -> str:
    """As the document numbers it, since other text may refer to "clause iv"."""
    written = str(number)
    if style.endswith("alpha"):
        written = chr(ord("a") + (number - 1) % 26)
    elif style.endswith("roman") and 0 < number < 40:
        written = "x" * (number // 10) + _ROMAN_ONES[number % 10]
    return "-" if style == "bullet" else f"{written.upper() if style.startswith('upper') else written}."


def _rows(table: anydoc.Table) -> list[tables.Row]:
    grid = table.grid
    rows = [[""] * len(slots) for slots in grid]
    for top, slots in enumerate(grid):
        for left, slot in enumerate(slots):
            if (cell := slot.cell) and (text := _blocks(cell.blocks)):
                for row in rows[top : top + cell.row_span]:
                    for column in tables.spanned_columns(left, cell.col_span):
                        row[column : column + 1] = [text]
    return rows


def _inlines(inlines: Iterable[anydoc.Inline] | None) -> str:
    return "".join(map(_inline, inlines or ()))


def _inline(inline: anydoc.Inline) -> str:
    match inline.kind:
        case "line_break":
            return "\n"
        case "checkbox":
            return "☑" if inline.checked else "☐"
        case "text" if inline.style and inline.style.strike:  # an old price must not read as today's
            return f"~~{inline.text}~~"
    return inline.text or _inlines(inline.content)
