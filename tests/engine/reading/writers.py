"""Build file contents in memory."""

import io

import openpyxl


def write_to_bytes(write, **options):
    """Return the bytes that `write(file, **options)` writes."""
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def build_workbook(**rows_by_sheet):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return write_to_bytes(workbook.save)
