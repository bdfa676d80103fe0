"""Small tables of reads, written in the formats of microbiome studies."""

import zipfile

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

RANDOM = np.random.default_rng(0)
COUNTS = pd.DataFrame(
    RANDOM.poisson(6, (12, 7)) * (RANDOM.random((12, 7)) < 0.7),
    [f"s{at}" for at in range(12)],
    [f"f{at}" for at in range(7)],
)
NAMES = ["Blautia", "Blautia", "Dorea", "Rothia", "Vibrio", "Kocuria", "Nostoc"]
SITES, PH = ["gut", "skin", "soil"] * 4, np.linspace(5, 8, 12).round(2)
ROOT = "0a1b2c3d-0000-4000-8000-123456789abc"


def texts(values):
    return np.array(values, dtype=h5py.string_dtype())


def put_matrix(file, name, matrix):
    for part in ("data", "indices", "indptr"):
        file[f"{name}/{part}"] = getattr(matrix, part)


def biom_hdf5(path):
    with h5py.File(path, "w") as file:
        file["sample/ids"], file["observation/ids"] = texts(list(COUNTS.index)), texts(list(COUNTS))
        file["sample/metadata/site"], file["sample/metadata/pH"] = texts(SITES), PH
        file["observation/metadata/taxonomy"] = texts([["k__Bacteria", f"g__{name}", ""] for name in NAMES])
        put_matrix(file, "sample/matrix", sparse.csr_array(COUNTS.to_numpy(float)))
    return path


def qza(path, type="FeatureTable[Frequency]", name="feature-table.biom", data=None):
    data = data or biom_hdf5(path).read_bytes()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(f"{ROOT}/metadata.yaml", f"uuid: {ROOT}\ntype: {type}\n")
        archive.writestr(f"{ROOT}/data/{name}", data)
    return path
