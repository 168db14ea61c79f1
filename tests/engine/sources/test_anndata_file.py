import h5py
import numpy as np
import pytest
from scipy import sparse

from gainscope.engine import InputError, read_table
from gainscope.engine.sources import list_sheets
from tests.engine.sources.values import get_all_values, get_values

COUNTS = np.array([[0, 1], [2, 0], [0, 3]], np.float32)


def write_group(parent, key, encoding, attributes=(), **datasets):
    group = parent.create_group(key)
    group.attrs.update({"encoding-type": encoding, **dict(attributes)})
    for name, values in datasets.items():
        group[name] = values
    return group


def write_frame(parent, key, index, column_names=()):
    attributes = {"_index": "_index", "column-order": list(column_names)}
    return write_group(parent, key, "dataframe", attributes, _index=index)


def write_matrix(parent, key, values, layout):
    if layout == "dense":
        parent[key] = values
    else:
        matrix = sparse.csr_array(values).asformat(layout)
        parts = {name: getattr(matrix, name) for name in ("data", "indices", "indptr")}
        write_group(parent, key, f"{layout}_matrix", {"shape": values.shape}, **parts)


def write_anndata(path, layout="csr"):
    """Write the layout of AnnData 0.8 and later, with one categorical in that of 0.7."""
    with h5py.File(path, "w") as file:
        obs = write_frame(file, "obs", ["c1", "c2", "c3"], ["type", "age", "donor", "batch"])
        write_group(obs, "type", "categorical", codes=np.int8([1, -1, 0]), categories=["T", "B"])
        mask = [False, True, False]
        write_group(obs, "age", "nullable-integer", values=[2**60 + 1, 0, 5], mask=mask)
        write_group(obs, "donor", "nullable-string-array", values=["é", "", "b"], mask=mask)
        obs["batch"], obs["__categories/batch"] = np.int8([0, 0, 1]), ["x", "y"]
        obs["batch"].attrs["categories"] = obs["__categories/batch"].ref
        write_frame(file, "var", ["CD4", "age"])
        write_frame(file, "raw/var", ["CD8"])
        write_matrix(file, "X", COUNTS, layout)
        write_matrix(file, "raw/X", COUNTS[:, :1] + 1, layout)
        write_matrix(file, "layers/scaled", COUNTS * 10, layout)
        file["obsm/X_umap"] = np.arange(6.0).reshape(3, 2)
        write_frame(file, "obsm/protein", ["c1", "c2", "c3"], ["CD3"])["CD3"] = [7, 8, 9]
    return path


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_current_layout(tmp_path, layout):
    path = write_anndata(tmp_path / "cells", layout)
    assert get_all_values(read_table(path)) == {
        "index": ["c1", "c2", "c3"],
        "type": ["B", None, "T"],
        "age": [2**60 + 1, None, 5],
        "donor": ["é", None, "b"],
        "batch": ["x", "x", "y"],
        "X_umap 1": [0, 2, 4],
        "X_umap 2": [1, 3, 5],
        "protein CD3": [7, 8, 9],
        "CD4": [0, 2, 0],
        "age (2)": [1, 0, 3],
    }
    assert list_sheets(path) == ["X", "raw", "layers/scaled"]
    assert get_values(read_table(path, sheet="raw"), "CD8") == [1, 3, 1]
    assert get_values(read_table(path, sheet="layers/scaled"), "CD4") == [0, 20, 0]


def test_older_layout(public_data_directory):
    path = public_data_directory / "analysis" / "10x_pbmc68k_reduced.h5ad"
    frame = read_table(path).frame()
    assert frame.shape == (700, 9 + 50 + 2 + 765)
    assert frame.groupby("bulk_labels")["CD79A"].mean().idxmax() == "CD19+ B"
    assert read_table(path, sheet="raw").info("CD79A").min == 0


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_other_files_are_never_opened(tmp_path, kind):
    other = str(write_anndata(tmp_path / "other", "dense"))
    with h5py.File(write_anndata(tmp_path / "cells"), "a") as file:
        del file["X"]
        if kind == "link":
            file["uns/hidden"] = h5py.ExternalLink(other, "/")
            file["X"] = h5py.SoftLink("/uns/hidden/X")
        elif kind == "storage":
            file.create_dataset("X", (3, 2), "u1", external=[(other, 0, 6)])
        else:
            layout = h5py.VirtualLayout((3, 2), "f4")
            layout[:] = h5py.VirtualSource(other, "X", (3, 2))
            file.create_virtual_dataset("X", layout)
    with pytest.raises(InputError, match="refers to other files"):
        read_table(tmp_path / "cells")


def test_invalid_files(tmp_path):
    path = write_anndata(tmp_path / "cells")
    with h5py.File(path, "a") as file:
        file["X/indices"][0] = 1_000_000
        file["layers/scaled"].attrs["shape"] = (3, 10**9)
    with pytest.raises(InputError, match="unsupported layout"):
        read_table(path)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_table(path, sheet="layers/scaled", max_bytes=1_000_000)
    h5py.File(path, "w").close()
    with pytest.raises(InputError, match="not AnnData"):
        read_table(path)
