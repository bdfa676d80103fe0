"""BIOM, QIIME 2, AnnData and 10x files, written here by their specifications."""

import gzip
import json
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from omics_files import COUNTS, NAMES, PH, RANDOM, SITES, biom_hdf5, put_matrix, qza, texts
from scipy import sparse
from scipy.io import mmwrite
from studies import analyse

import ordinate
from ordinate import InputError
from ordinate.reading.feature_names import feature_names
from ordinate.study.options.planning import make_plan
from ordinate.study.table.opening import opening


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def biom_json(path, dense=False):
    cells = COUNTS.T.to_numpy()
    table = {
        "type": "OTU table",
        "rows": [
            {"id": label, "metadata": {"taxonomy": ["k__Bacteria", f"g__{name}", "s__"]}}
            for label, name in zip(COUNTS, NAMES, strict=True)
        ],
        "columns": [{"id": f"s{at}", "metadata": {"site": SITES[at], "pH": str(PH[at])}} for at in range(12)],
        "matrix_type": "dense" if dense else "sparse",
        "data": (cells if dense else np.column_stack([*cells.nonzero(), cells[cells > 0]])).tolist(),
    }
    path.write_text(json.dumps(table, indent=1))
    return path


def biom_gzip(path):
    path.write_bytes(gzip.compress(biom_hdf5(path).read_bytes()))
    return path


def h5ad(path, layout="csr"):
    with h5py.File(path, "w") as file:
        file["obs/cell"], file["var/gene"], file["var/gene_symbols"] = map(
            texts, (list(COUNTS.index), list(COUNTS), NAMES)
        )
        file["obs/site/categories"], file["obs/site/codes"] = texts(SITES[:3]), np.arange(12) % 3
        file["obs/pH/values"], file["obs/pH/mask"] = PH, np.zeros(12, bool)
        file["obs"].attrs.update({"_index": "cell", "column-order": ["site", "pH"]})
        file["var"].attrs.update({"_index": "gene", "column-order": ["gene_symbols"]})
        file["layers/logged"] = np.log1p(COUNTS.to_numpy())
        if layout == "dense":
            file["X"] = COUNTS.to_numpy(np.float32)
        else:
            put_matrix(file, "X", sparse.csr_array(COUNTS.to_numpy()).asformat(layout))
            file["X"].attrs["encoding-type"] = f"{layout}_matrix"
    return path


def tenx(path, version=3):
    path.mkdir()
    cells = COUNTS.T.to_numpy()
    lines = [f"{label}\t{name}" for label, name in zip(COUNTS, NAMES, strict=True)]
    if version == 3:
        lines = ["CD3\tCD3\tAntibody Capture", *(f"{line}\tGene Expression" for line in lines)]
        cells = np.vstack([np.arange(12), cells])
    mmwrite(path / "matrix.mtx", sparse.coo_array(cells))
    (path / "barcodes.tsv").write_text("\n".join(COUNTS.index))
    (path / ("features.tsv" if version == 3 else "genes.tsv")).write_text("\n".join(lines))
    for file in list(path.iterdir()) if version == 3 else ():
        file.with_name(f"GSM1_{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    return path


ANNOTATED = [biom_json, lambda path: biom_json(path, dense=True), biom_hdf5, biom_gzip, qza, h5ad]
ANNOTATED += [lambda path: h5ad(path, "csc"), lambda path: h5ad(path, "dense")]


def opened_table(path, **options):
    with opening(path) as opener:
        return opener.table(make_plan(None, options), "counts")


pytestmark = pytest.mark.filterwarnings("ignore:Read 'table'")


@pytest.mark.parametrize("write", [*ANNOTATED, tenx, lambda path: tenx(path, 2)])
def test_samples_are_rows_and_features_are_shown_by_name(write, path):
    table, study = ordinate.read_table(write(path)), analyse(path, "ca")
    assert table.to_dict() == COUNTS.to_dict()
    np.testing.assert_allclose(study.model.eigenvalues_, ordinate.CA().fit(COUNTS).eigenvalues_)
    for summary in (study.summary(), ordinate.CA().fit(table).summary()):
        assert all(name in str(summary) for name in ("Blautia (f0)", "Blautia (f1)", "Dorea"))
    assert list(study.tables()["columns"][0].index) == list(COUNTS)
    for source in (path, COUNTS.iloc[:, ::-1]):
        pd.testing.assert_frame_equal(study.project(source), study.model.rows_.principal, check_names=False)


@pytest.mark.parametrize("write", ANNOTATED)
def test_annotations_serve_as_metadata(write, path):
    expected = ordinate.CCA().fit(COUNTS, pd.DataFrame({"site": SITES, "pH": PH}, COUNTS.index))
    study = analyse(write(path), "cca", constraints="site,pH")
    np.testing.assert_allclose(study.model.eigenvalues_, expected.eigenvalues_)
    assert ordinate.read_table(path, use=["f1", "site"]).to_dict("list") == {"f1": list(COUNTS["f1"]), "site": SITES}


def test_default_constraints_are_the_metadata_and_never_the_annotations(path):
    with pytest.raises(InputError, match="The samples have 'site', 'pH'"):
        analyse(biom_json(path), "cca")
    more = pd.DataFrame({"depth": RANDOM.random(12)}, COUNTS.index)[::-1].drop("s3")
    with pytest.warns(ordinate.OrdinateWarning, match="Left out 1 of 12 rows"):
        study = analyse(path, "cca", metadata=more, conditions="site", n_components=1)
    assert list(study.data.shown.y) == ["site", "depth"]
    assert study.data.shown.y["depth"].to_dict() == more["depth"].to_dict()
    assert "Dorea" in str(study.summary())


def test_sparse_stays_sparse_and_sheet_names_another_matrix(path, tmp_path):
    assert sparse.issparse(opened_table(h5ad(path)).matrix.matrix)
    assert all(isinstance(dtype, pd.SparseDtype) for dtype in ordinate.read_table(path).dtypes)
    np.testing.assert_allclose(ordinate.read_table(path, sheet="logged"), np.log1p(COUNTS))
    assert ordinate.inspect(path, sheet="logged").analysis == "pca"
    assert list(ordinate.read_table(tenx(tmp_path / "run"), sheet="antibody capture")["CD3"]) == list(range(12))


def test_reads_are_known(path):
    assert [opened_table(write(path)).content for write in (biom_json, qza, h5ad)] == ["reads", "reads", None]
    assert opened_table(qza(path, "FeatureTable[Composition]")).content is None
    for cells, content in ((COUNTS / 7, None), (COUNTS, "reads")):
        path.write_text("# Constructed from biom file\n" + cells.T.rename_axis("#OTU ID").to_csv(sep="\t"))
        assert opened_table(path).content == opened_table(path, transpose=True).content == content
    assert opened_table(path).samples_are_columns
    assert not opened_table(path, transpose=True).samples_are_columns


def test_a_distance_matrix_is_a_labelled_square(path):
    square = pd.DataFrame(abs(PH - PH[:, None]), COUNTS.index, COUNTS.index)
    qza(path, "DistanceMatrix % Properties('phylogenetic')", "distance-matrix.tsv", square.to_csv(sep="\t"))
    pd.testing.assert_frame_equal(ordinate.read_table(path), square)
    assert opened_table(path).content == "distances"
    with pytest.raises(InputError, match="row of s0"):
        ordinate.read_table(qza(path, "DistanceMatrix", "distance-matrix.tsv", square[::-1].to_csv(sep="\t")))


def test_the_lowest_named_rank():
    lineages = {
        "k__Bacteria; g__Escherichia; s__coli": "Escherichia coli",
        "D_0__Bacteria;D_5__Dorea;D_6__uncultured bacterium": "Dorea",
        "Bacteria(100);Firmicutes(98);Firmicutes_unclassified(98);": "Firmicutes",
        "g__Clostridium sensu stricto 1": "Clostridium_sensu_stricto_1",
    }
    assert feature_names(pd.DataFrame({"Taxon": [*lineages, "Unassigned"]}, list("abcde"))) == dict(
        zip("abcd", lineages.values(), strict=True)
    )
    twins = pd.DataFrame({"taxonomy": "g__Dorea"}, ["ab" * 16, "ACGT" * 30])
    assert list(feature_names(twins).values()) == ["Dorea (abababab)", "Dorea (feature 2)"]


def test_a_column_called_class_is_a_rank_only_beside_another():
    lipids = pd.DataFrame({"Class": ["Sterol", "Ceramide"]}, ["cholesterol", "C16"])
    assert feature_names(lipids) == {}
    taxa = pd.DataFrame({"Phylum": ["Firmicutes"] * 2, "Class": ["Bacilli", "Clostridia"]}, ["a", "b"])
    assert feature_names(taxa) == {"a": "Bacilli", "b": "Clostridia"}


@pytest.mark.parametrize("write", [biom_json, biom_hdf5, qza, h5ad])
def test_a_truncated_file_is_refused(write, tmp_path):
    path = write(tmp_path / "cut.qza")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match=r"'cut\.qza' cannot be read as"):
        ordinate.read_table(path)


def test_faults_are_named(path, tmp_path, monkeypatch):
    def refused(source, words):
        with pytest.raises(InputError, match=words):
            ordinate.read_table(source)

    refused(qza(path, "Phylogeny[Rooted]", "tree.nwk", "(a,b);"), "of type 'Phylogeny")
    with h5py.File(biom_hdf5(path), "a") as file:
        file["sample/matrix/indices"][0] = 99
    refused(path, "cannot be read as")
    with h5py.File(h5ad(path), "a") as file:
        file.create_dataset("layers/vast", (10**6, 10**6), "f4", chunks=True)
    refused(path, "more than the limit")
    with h5py.File(h5ad(path), "a") as file:
        file["layers/other"] = h5py.ExternalLink(str(h5ad(tmp_path / "other")), "X")
    refused(path, "other files")
    (tenx(tmp_path / "run", 2) / "barcodes.tsv").write_text("s0\n")
    refused(tmp_path / "run", "has 12 cells")
    (tmp_path / "run/genes.tsv").unlink()
    refused(tmp_path / "run", "no 'features.tsv' or 'genes.tsv'")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ImportError, match=r"ordinate\[omics\]"):
        ordinate.read_table(path)
