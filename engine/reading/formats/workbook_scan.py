"""Scan a workbook's XML for what calamine does not report before it allocates a sheet.

A few bytes can declare a distant cell, a repeated row or a shared string, all of which calamine
expands in memory. It also omits the merged cells of ODS.
"""

from __future__ import annotations

import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from gainscope.engine.reading.formats.python_cells import MergedRange

_BLOCK_BYTES = 1 << 22
_MIN_COUNTED_TEXT_BYTES = 1 << 26
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s(?:[^>]*?\s)??r="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_ROW_NUMBER = re.compile(rb'<(?:\w+:)?row\s(?:[^>]*?\s)??r="(\d{1,9})"[^>]*+>\s*<(?:\w+:)?c[ >]')
_STRING_REFERENCE = re.compile(rb't="s"[^>]*+>\s*<(?:\w+:)?v>(\d{1,9})<')
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")


@dataclass
class SheetSize:
    """The extent from cell A1 to the last filled row and column, and what repetition expands to."""

    row_count: int = 0
    column_count: int = 0
    text_bytes: int = 0
    xml_bytes: int = 0
    """The uncompressed size of the XML that declares the sheet."""
    merged_ranges: list[MergedRange] = field(default_factory=list)


class XlsxScanner:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._members = {
            member.filename.replace("\\", "/").lower(): member for member in archive.infolist()
        }

    def scan_sheet(self, sheet_name: str) -> SheetSize:
        member = self._sheet_members.get(sheet_name)
        if member is None:
            return SheetSize()
        lengths = self._string_lengths
        size = SheetSize(xml_bytes=member.file_size + sum(lengths))
        max_length, references = max(lengths, default=0), Counter[bytes]()
        # A reference takes at least 20 bytes, so short strings need no count.
        counts_text = max_length * member.file_size // 20 > _MIN_COUNTED_TEXT_BYTES
        for block in self._iter_blocks(member):
            if cells := _FILLED_CELL.findall(block):
                letters, row_numbers = map(set, zip(*cells, strict=True))
                size.column_count = max(size.column_count, *map(_parse_column_letters, letters))
                size.row_count = max(size.row_count, *map(int, row_numbers))
            else:
                size.row_count = max([size.row_count, *map(int, _ROW_NUMBER.findall(block))])
            if counts_text:
                references.update(_STRING_REFERENCE.findall(block))
        size.text_bytes = sum(
            count * lengths[int(index)]
            for index, count in references.items()
            if int(index) < len(lengths)
        )
        return size

    @cached_property
    def _sheet_members(self) -> dict[str, zipfile.ZipInfo | None]:
        relations = self._iter_attributes("xl/_rels/workbook.xml.rels", "Relationship")
        paths = {item.get("Id"): PurePosixPath("/xl", item.get("Target", "")) for item in relations}
        return {
            sheet.get("name", ""): self._members.get(str(paths.get(sheet.get("id")))[1:].lower())
            for sheet in self._iter_attributes("xl/workbook.xml", "sheet")
        }

    @cached_property
    def _string_lengths(self) -> list[int]:
        member = self._members.get("xl/sharedstrings.xml")
        strings = _SHARED_STRING_END.split(self._archive.read(member)) if member else []
        return list(map(len, strings))

    def _iter_attributes(self, member_name: str, tag: str) -> Iterator[dict[str, str]]:
        """Yield the attributes of each `tag` element, without their namespaces."""
        if member := self._members.get(member_name):
            root = ElementTree.fromstring(self._archive.read(member))
            for element in root.iterfind(f".//{{*}}{tag}"):
                yield {key.rpartition("}")[2]: value for key, value in element.items()}

    def _iter_blocks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        """Yield the content of `member` in blocks that end with a complete row."""
        with self._archive.open(member) as stream:
            remainder = b""
            while block := stream.read(_BLOCK_BYTES):
                complete, end_tag, remainder = (remainder + block).rpartition(b"row>")
                yield complete + end_tag


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))


def scan_ods(archive: zipfile.ZipFile) -> dict[str, SheetSize]:
    """Return the size and the merged ranges of each sheet, by name."""
    scanner = _OdsScanner(archive.getinfo("content.xml").file_size)
    parser = expat.ParserCreate()
    parser.StartElementHandler = scanner.start_element
    parser.CharacterDataHandler = scanner.add_text
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return scanner.sheets


class _OdsScanner:
    def __init__(self, xml_bytes: int) -> None:
        self.sheets: dict[str, SheetSize] = {}
        self._xml_bytes = xml_bytes
        self._sheet = SheetSize()
        self._row_stop = self._row_repeats = self._column_stop = self._cell_repeats = 0

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._sheet, self._row_stop = SheetSize(xml_bytes=self._xml_bytes), 0
            self.sheets[attributes.get("table:name", "")] = self._sheet
        elif tag == "table:table-row":
            self._row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            self._row_stop += self._row_repeats
            self._column_stop = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._start_cell(attributes)
        elif tag == "text:s":
            self._sheet.text_bytes += self._cell_repeats * int(attributes.get("text:c", 1))

    def add_text(self, text: str) -> None:
        self._sheet.text_bytes += self._cell_repeats * len(text)

    def _start_cell(self, attributes: dict[str, str]) -> None:
        sheet, column_index = self._sheet, self._column_stop
        column_repeats = int(attributes.get("table:number-columns-repeated", 1))
        self._column_stop += column_repeats
        self._cell_repeats = self._row_repeats * column_repeats
        if "office:value-type" not in attributes:
            return
        self.add_text(attributes.get("office:string-value", ""))
        sheet.row_count = self._row_stop
        sheet.column_count = max(sheet.column_count, self._column_stop)
        if (span := int(attributes.get("table:number-rows-spanned", 1))) > 1:
            row_index = self._row_stop - 1
            sheet.merged_ranges.append(MergedRange(row_index, row_index + span - 1, column_index))
