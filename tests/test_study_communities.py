"""Studies by distances: the choice of analysis, sequencing depth, given distances, interactions and spread."""

import numpy as np
import pandas as pd
import pytest
from commands import result_of
from numpy.testing import assert_allclose
from omics_files import COUNTS, biom_hdf5, qza
from scipy.spatial.distance import pdist, squareform
from studies import analyse, doubts_of

import ordinate
from ordinate import DbRDA, InputError, PCoA
from ordinate.ordination.compared import Compared

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
PLANTS, SITES = (ordinate.datasets.load(name).rename("site {}".format) for name in ("dune", "dune_sites"))
DISTANCES = pd.DataFrame(squareform(pdist(PLANTS, "braycurtis")), PLANTS.index, PLANTS.index.rename(None))
UNEVEN = PLANTS.mul(np.arange(1, 21) ** 2, axis=0)


def assert_same_axes(study, model):
    assert_allclose(study.model.eigenvalues_, model.eigenvalues_)


def test_reads_get_profiles_unless_the_user_says_otherwise(tmp_path):
    biom_hdf5(path := tmp_path / "table.biom")
    (text := tmp_path / "otus.tsv").write_text(COUNTS.T.rename_axis("#OTU ID").to_csv(sep="\t"))
    for source in (path, text):
        study = analyse(source, save_table=True, out=tmp_path / "out")
        assert (study.plan.analysis, study.plan.transformation) == ("pcoa", "profile")
        assert_same_axes(study, PCoA(transformation="profile").fit(COUNTS))
        assert_allclose(ordinate.project(tmp_path / "out", source), study.model.rows_.principal, atol=1e-12)
    assert_same_axes(analyse(path, transformation="none"), PCoA().fit(COUNTS))
    assert analyse(path, distance="jaccard").plan.transformation is None


def test_the_taxonomy_of_a_text_table_names_its_features(tmp_path):
    table = PLANTS.T.rename_axis("#OTU ID")
    table["taxonomy"] = [f"k__Plantae; f__Family{at}; g__" for at in range(len(table))]
    (path := tmp_path / "otus.tsv").write_text(table.to_csv(sep="\t"))
    study = analyse(path, "ca", transpose=True)
    assert list(study.model.columns_.labels) == list(PLANTS)
    assert "Family0" in {text.get_text() for text in study.plot(select=["Achimill"]).texts}


def test_sparse_counts_are_not_taken_for_a_tasting():
    pairs = [(a, b) for a in range(9) for b in range(9) if (a + 1) * (b + 1) <= 12]
    rare = pd.DataFrame(np.random.default_rng(0).binomial(1, 0.2, (len(pairs), 30))).add_prefix("sp")
    assert ordinate.inspect(rare.join(pd.DataFrame(pairs, columns=["a", "b"]))).doubts == []


def test_a_table_is_never_stacked_on_its_metadata(tmp_path):
    PLANTS.to_csv(plants := tmp_path / "plants.csv")
    SITES.to_csv(sites := tmp_path / "sites.csv.gz")
    for files in ([plants, sites], [sites, plants]):
        [doubt] = doubts_of(files, constraints="A1")
        study = analyse(files, constraints="A1", **doubt.choices[0].options)
        assert_same_axes(study, ordinate.CCA(constraints="A1").fit(PLANTS, SITES))
    with pytest.raises(InputError, match="give it as metadata"):
        analyse([PLANTS, SITES])


def test_a_table_beside_a_matrix_is_its_metadata(tmp_path):
    biom_hdf5(reads := tmp_path / "table.biom")
    depths = pd.DataFrame({"metres": np.arange(len(COUNTS)) ** 2.0}, COUNTS.index.rename("sample"))
    depths.to_csv(samples := tmp_path / "samples.csv")
    study = analyse([samples, reads], constraints="metres")
    assert_same_axes(study, DbRDA(transformation="profile").fit(COUNTS, depths))
    assert "'samples.csv' describes the rows of 'table.biom'" in str(study.account())
    with pytest.raises(InputError, match="cannot be stacked"):
        analyse([reads, samples], metadata=depths)


@pytest.mark.parametrize(
    ("options", "asks"),
    [
        ({"analysis": "pcoa"}, True),
        ({"analysis": "rda", "metadata": SITES}, True),
        ({"distance": "euclidean", "constraints": "A1", "metadata": SITES}, True),
        ({"distance": "aitchison"}, False),
        ({"analysis": "pcoa", "transformation": "sqrt"}, False),
        ({"analysis": "rda", "metadata": SITES, "geometry": "hellinger"}, False),
    ],
)
def test_uneven_totals_are_a_doubt_where_they_matter(options, asks):
    assert not ordinate.inspect(PLANTS, **options).doubts
    doubts = ordinate.inspect(UNEVEN, **options).doubts
    assert [doubt.choices[0].options for doubt in doubts] == [{"transformation": "profile"}] * asks


def test_a_square_of_distances_is_known_and_loses_the_columns_of_rows_that_go(tmp_path):
    qza(
        path := tmp_path / "d.qza",
        "DistanceMatrix",
        "distance-matrix.tsv",
        DISTANCES.rename_axis(None).to_csv(sep="\t"),
    )
    about, is_kept = SITES.iloc[1:], (SITES["Management"] != "BF") & (np.arange(20) > 0)
    for source in (DISTANCES, path):
        assert_same_axes(analyse(source), PCoA().fit(PLANTS))
        study = analyse(source, metadata=about, constraints="A1,Use", where="Management!=BF")
        assert_same_axes(study, DbRDA(constraints=["A1", "Use"]).fit(PLANTS[is_kept], SITES[is_kept]))


def test_faulty_distances_are_refused_and_counts_of_pairs_are_no_distances():
    with pytest.raises(InputError, match="incomplete: row 'site 1', column 'site 2'"):
        analyse(DISTANCES.where(np.tri(20, dtype=bool)))
    with pytest.raises(InputError, match="not symmetric"):
        analyse(DISTANCES.mask(np.arange(400).reshape(20, 20) == 7, 0.99))
    pairs = ((PLANTS > 0).astype(int) @ (PLANTS > 0).T + 1).mask(np.eye(20, dtype=bool), 0)
    assert analyse(pairs, resamples=0).plan.analysis == "ca"


def test_the_results_of_given_distances_name_no_sample(tmp_path):
    analyse(DISTANCES, segments=2, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir() if b"site 17" in path.read_bytes()] == ["rows.csv"]


@pytest.mark.parametrize("typed", ["A1*Management", "A1,Management,A1:Management", "A1 + Management + A1:Management"])
@pytest.mark.parametrize("analysis", ["cca", "rda", "dbrda"])
def test_interactions_as_users_type_them(typed, analysis):
    study = analyse(PLANTS, analysis, metadata=SITES, constraints=typed, resamples=19)
    assert list(study.tests["margin"].table.index) == ["A1", "Management", "A1:Management"]
    assert_same_axes(study, type(study.model)(constraints=["A1*Management"]).fit(PLANTS, SITES))


def test_a_star_or_a_colon_is_otherwise_a_pattern_or_a_range():
    assert analyse(PLANTS, "cca", metadata=SITES, constraints="Man*", resamples=0).model.constraints == [
        "Management",
        "Manure",
    ]
    assert len(analyse(PLANTS, "cca", metadata=SITES, constraints="A1:Management", resamples=0).model.constraints) == 3


@pytest.mark.parametrize(
    ("shift", "spread", "words"),
    [
        (3, 1, "differ in place .* not shown to differ in spread"),
        (0.01, 4, "differ in spread .* not shown to differ in place"),
        (9, 4, "too"),
    ],
)
def test_a_study_says_whether_groups_differ_in_place_or_in_spread(shift, spread, words, tmp_path):
    half = np.random.default_rng(0).normal(size=(15, 4))
    cloud = np.vstack([half, -half])
    table = pd.DataFrame(np.vstack([cloud, shift + spread * cloud[::-1, ::-1]])).add_prefix("x")
    table.assign(group=np.repeat(["a", "b"], 30)).to_csv(path := tmp_path / "a.csv", index=False)
    found = result_of("dbrda", path, "--constraints", "group", "--distance", "euclidean", "--resamples", "199")
    [text] = (part["text"] for part in found["assessment"] if part["heading"] == "Place or spread")
    assert pd.Series([text]).str.contains(words).item()


def test_a_study_measures_its_distances_once(monkeypatch):
    calls, measure = [], Compared.of
    monkeypatch.setattr(Compared, "of", lambda *given: calls.append(1) or measure(*given))
    study = analyse(PLANTS, "dbrda", metadata=SITES, constraints="A1,Management,Use", resamples=19)
    assert (len(calls), list(study.dispersions)) == (1, ["Management", "Use"])


def test_a_transformation_reaches_every_analysis_that_takes_one():
    for analysis, model in (("ca", ordinate.CA()), ("dca", ordinate.DCA()), ("pca", ordinate.PCA())):
        study = analyse(PLANTS, analysis, transformation="sqrt", resamples=0)
        assert_same_axes(study, model.fit(np.sqrt(PLANTS)))
        assert_allclose(study.project(PLANTS), model.transform(np.sqrt(PLANTS)), atol=1e-9)
    assert doubts_of(UNEVEN, "pcoa")[0].kind == "uneven_totals"
