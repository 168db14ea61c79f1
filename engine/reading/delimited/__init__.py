"""Read CSV and other delimited text.

Arrow tokenizes the data rows. The standard library's `csv` tokenizes only what Arrow cannot: the
ragged rows of the sample, and files whose cells are padded with spaces (see `row_tokenizer`).
"""
