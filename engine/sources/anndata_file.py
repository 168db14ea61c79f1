"""AnnData (.h5ad) files: a row for each cell, and its annotations, embeddings and genes as columns.

Before AnnData 0.7, a data frame was one compound dataset. Since then it is a group of columns.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from gainscope.engine.core.column import Array
from gainscope.engine.core.convert import to_text
from gainscope.engine.core.errors import InputError
from gainscope.engine.core.notes import Note
from gainscope.engine.reading.column_names import make_column_names
from gainscope.engine.reading.raw import RawTable
from gainscope.engine.reading.sheets import make_sheet_note, require_sheet
from gainscope.engine.sources.extras import require_extra
from gainscope.engine.sources.request import ReadRequest

if TYPE_CHECKING:
    import h5py

type _Node = h5py.Group | h5py.Dataset
type _LabeledArrays = list[tuple[str, pa.Array]]


def list_matrices(path: Path) -> list[str]:
    with _open_file(path) as file:
        return list(_find_matrices(file))


def parse_anndata(path: Path, request: ReadRequest) -> RawTable:
    """Read the expression matrix that the `sheet` option names, by default `X`."""
    with _open_file(path) as file:
        reader, matrices = _Reader(file, request), _find_matrices(file)
        require_sheet(request.options.sheet, list(matrices))
        notes: list[Note] = []
        columns = reader.read_frame(file["obs"]) + reader.read_embeddings()
        if matrix_name := request.options.sheet or next(iter(matrices), None):
            matrix_key, genes_key = matrices[matrix_name]
            gene_names = reader.read_frame(file[genes_key])[0][1].to_pylist()
            values = reader.read_matrix(file[matrix_key])
            columns += zip(map(str, gene_names), values, strict=True)
            if len(matrices) > 1:
                notes.append(make_sheet_note(matrix_name, list(matrices)))
        labels, arrays = zip(*columns, strict=True)
        [row_count] = set(map(len, arrays))
    by_name = dict(zip(make_column_names(list(labels), notes), arrays, strict=True))
    selected = {name: by_name[name] for name in request.select_columns(list(by_name))}
    return RawTable(row_count, selected, notes, is_typed=True)


@contextmanager
def _open_file(path: Path) -> Iterator[h5py.File]:
    """Open `path`, unless any link or dataset in it refers to another file."""
    require_extra("anndata", "h5py", "An .h5ad file")
    import h5py

    def is_external(name: str, link: object) -> bool | None:
        if not isinstance(link, h5py.HardLink):
            return not isinstance(link, h5py.SoftLink) or None
        node = file[name]
        return (isinstance(node, h5py.Dataset) and bool(node.external or node.is_virtual)) or None

    try:
        with h5py.File(path, "r") as file:
            if file.visititems_links(is_external):
                raise InputError("The HDF5 file refers to other files, which are never opened.")
            if "obs" not in file:
                raise InputError("The HDF5 file is not AnnData (.h5ad): it has no 'obs'.")
            yield file
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(f"The .h5ad file has an unsupported layout: {error}") from None


def _find_matrices(file: h5py.File) -> dict[str, tuple[str, str]]:
    """Map each value of the `sheet` option to the keys of its matrix and of its genes."""
    candidates = [
        ("X", "X", "var"),
        ("raw", "raw/X", "raw/var"),
        ("raw", "raw.X", "raw.var"),
        *((f"layers/{name}", f"layers/{name}", "var") for name in file.get("layers", ())),
    ]
    return {
        name: (key, genes_key)
        for name, key, genes_key in candidates
        if key in file and file[key].attrs.get("encoding-type") != "null"
    }


class _Reader:
    """Decodes the elements of one file, and checks their total size before each allocation."""

    def __init__(self, file: h5py.File, request: ReadRequest) -> None:
        self._file, self._request = file, request
        self._byte_count = 0

    def read_frame(self, node: _Node) -> _LabeledArrays:
        """Return the columns of a data frame, with its index first."""
        if _is_dataset(node):
            records = self._read_dataset(node)
            return [
                (name, self._decode_field(name, records[name]))
                for name in records.dtype.names or ()
            ]
        index_key = to_text(node.attrs["_index"])
        keys = dict.fromkeys([index_key, *map(to_text, node.attrs["column-order"])])
        return [("index" if key == "_index" else key, self._read_column(node[key])) for key in keys]

    def read_embeddings(self) -> _LabeledArrays:
        """Return the columns of `obsm`: `X_umap` gives `X_umap 1` and `X_umap 2`."""
        node, columns = self._file.get("obsm", {}), []
        if _is_dataset(node):
            records = self._read_dataset(node)
            matrices = {key: _split_columns(records[key]) for key in records.dtype.names or ()}
            return [
                pair for key, arrays in matrices.items() for pair in _number_columns(key, arrays)
            ]
        for key, child in node.items():
            if "column-order" in child.attrs:
                columns += [(f"{key} {name}", array) for name, array in self.read_frame(child)[1:]]
            else:
                columns += _number_columns(key, self.read_matrix(child))
        return columns

    def read_matrix(self, node: _Node) -> list[pa.Array]:
        """Return the columns of a dense or sparse matrix."""
        if _is_dataset(node):
            return _split_columns(self._read_dataset(node))
        from scipy import sparse

        attributes = node.attrs
        layout = to_text(attributes.get("encoding-type") or attributes["h5sparse_format"])
        shape = attributes["shape" if "shape" in attributes else "h5sparse_shape"]
        row_count, column_count = map(int, shape)
        value_count = row_count * column_count
        self._reserve_bytes(value_count * node["data"].dtype.itemsize, row_count, column_count)
        parts = tuple(self._read_dataset(node[key]) for key in ("data", "indices", "indptr"))
        constructor = {"csr": sparse.csr_array, "csc": sparse.csc_array}[layout[:3]]
        matrix = constructor(parts, (row_count, column_count))
        matrix.check_format(full_check=True)  # SciPy's kernels do not check the indices.
        return _split_columns(matrix.toarray(order="F"))

    def _read_column(self, node: _Node) -> pa.Array:
        if _is_dataset(node):
            values = self._read_dataset(node)
            if "categories" not in node.attrs:
                return _to_arrow(values)
            return _make_categorical(
                values, self._read_column(self._file[node.attrs["categories"]])
            )
        if "codes" in node:
            codes = self._read_dataset(node["codes"])
            return _make_categorical(codes, self._read_column(node["categories"]))
        return _to_arrow(self._read_dataset(node["values"]), self._read_dataset(node["mask"]))

    def _decode_field(self, name: str, values: Array) -> pa.Array:
        """Decode a field of a compound dataset, whose categories are stored in `uns`."""
        levels = self._file.get(f"uns/{name}_categories")
        if levels is None or values.dtype.kind != "i":
            return _to_arrow(values)
        return _make_categorical(values, self._read_column(levels))

    def _read_dataset(self, dataset: h5py.Dataset) -> Array:
        self._reserve_bytes(dataset.nbytes, *(dataset.shape if dataset.ndim == 2 else (0, 0)))
        return np.array(dataset[()], copy=None, ndmin=1)

    def _reserve_bytes(self, byte_count: int, row_count: int, column_count: int) -> None:
        self._byte_count += byte_count
        self._request.check_table_size(row_count, column_count, self._byte_count)
        self._request.progress(self._byte_count / (self._byte_count + self._file.id.get_filesize()))


def _is_dataset(node: object) -> bool:
    return hasattr(node, "dtype")


def _to_arrow(values: Array, missing_mask: Any = None) -> pa.Array:
    if values.dtype.kind in "SO":
        return pa.array(list(map(to_text, values.tolist())), pa.string(), mask=missing_mask)
    return pa.array(values.astype(values.dtype.newbyteorder("="), copy=False), mask=missing_mask)


def _make_categorical(codes: Array, levels: pa.Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(_to_arrow(codes, codes < 0), levels)


def _split_columns(matrix: Array) -> list[pa.Array]:
    return list(map(_to_arrow, np.asfortranarray(matrix.reshape(len(matrix), -1)).T))


def _number_columns(key: str, arrays: list[pa.Array]) -> _LabeledArrays:
    return [(f"{key} {number}", array) for number, array in enumerate(arrays, 1)]
