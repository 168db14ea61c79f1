"""Parsers for every format except delimited text. Each returns a `RawTable`."""
