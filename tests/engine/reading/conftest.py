import pandas as pd
import pytest

from gainscope.engine.reading import ColumnOverrides, FileOptions, read_columns


class ReadResult:
    """`FileContents` as Python values. `result[name]` lists a column, with None for missing."""

    def __init__(self, contents):
        self.row_count = contents.row_count
        self.columns = {column.name: column for column in contents.columns}
        self.names = list(self.columns)
        self.kinds = [column.kind for column in contents.columns]
        self.notes = "\n".join(map(str, contents.notes))

    def __getitem__(self, name):
        column = self.columns[name]
        pairs = zip(column.values, column.missing_mask, strict=True)
        return [None if is_missing else column.decode_value(value) for value, is_missing in pairs]

    def to_dict(self):
        return {name: self[name] for name in self.names}


@pytest.fixture
def read_file(tmp_path):
    """Read a Path, or write str or bytes `content` to the file `name` and read that."""

    def read_file(content, name="table.csv", *, kinds=None, ignore=(), missing=(), **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        arguments = {key: options.pop(key, None) for key in ("max_bytes", "column_names")}
        overrides = ColumnOverrides().add_arguments(kinds, ignore, missing)
        contents = read_columns(path, FileOptions(**options), overrides=overrides, **arguments)
        return ReadResult(contents)

    return read_file


@pytest.fixture
def read_as_column(read_file):
    """Read `cells` as the column `x` of a file that also has a column `id`."""

    def read_as_column(cells, separator="\t", **options):
        frame = pd.DataFrame({"id": range(len(cells)), "x": cells})
        return read_file(frame.to_csv(index=False, sep=separator), header_rows=1, **options)

    return read_as_column
