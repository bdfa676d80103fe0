"""What the report says, and what its file holds."""

import pickle
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ordinate
from ordinate import CA, FAMD, MCA, OrdinateWarning, SupervisedPCA, datasets
from ordinate.show.summary import Section

CHORES = datasets.load("housetasks")
FLOWERS = datasets.load("iris").rename(lambda row: f"Patient{row}")
SPECIES = FLOWERS.pop("Species")
TEA = datasets.load("tea")


@pytest.fixture
def written(tmp_path, blank_pictures):
    def write(model, *args, **options):
        ordinate.report(model, tmp_path / "report.html", *args, **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return write


def words(page):
    """The text of the page, without its scripts."""
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", re.sub(r"</?(b|span)\b[^>]*>", "", page))).split())


def test_the_report_opens_with_the_finding(written):
    ca = CA(3).fit(CHORES)
    checks = ordinate.permutation_test(ca, CHORES, n_permutations=99), ordinate.bootstrap(ca, CHORES, n_resamples=19)
    text = words(written(ca, title="Chores", sections=[part for check in checks for part in check.sections()]))
    parts = [
        "Chores The pattern The strongest pattern (49% of the variation) sets",
        "The map shows 88.6% of the inertia. Dimensions 1 and 2 stand out from chance (p = 0.01).",
        "Correspondence analysis. 13 rows by 4 columns",
        "this map can be searched",
        "Dimension 1 (48.7% of inertia). On the left are Laundry, Main_meal and Dinner, with Wife; on the right",
        "Dimension 2 (39.9% of inertia). At the ",
        "Dimension 3 (11.4% of inertia). At its negative end",
        "How to read the map",
        "cos2 How well an axis shows a point",
        "Which axes are real",
    ]
    assert [text.count(part) for part in parts] == [1] * len(parts)
    assert sorted(parts, key=text.index) == parts


def test_the_title_is_else_the_name_of_the_file(written, tmp_path):
    assert "<h1>Correspondence analysis</h1>" in written(CA().fit(CHORES))
    ordinate.report(CA().fit(CHORES), tmp_path / "Who does what.html")
    assert "<h1>Who does what</h1>" in (tmp_path / "Who does what.html").read_text("utf-8")


def test_axes_that_are_untested_or_noise_are_called_so(written):
    noise = np.random.default_rng(0).poisson(20, (8, 6))
    ca = CA().fit(noise)
    assert "The axes were not tested against chance" in written(ca)
    page = written(ca, sections=ordinate.permutation_test(ca, noise, n_permutations=99).sections())
    assert re.search(
        r"Dimension 1 is not shown to be more than chance \(p = 0.\d+\).* Dimension 2 was not tested", page
    )


def test_a_triplot_report_has_its_tests_first_and_each_table_once(written):
    dune, sites = datasets.load("dune"), datasets.load("dune_sites")
    cca = ordinate.CCA().fit(dune, sites)
    test = ordinate.permutation_test(cca, dune, sites, n_permutations=99)
    page = written(cca, sections=test.sections())
    assert f"Dimension{'s 1 and 2 stand' if test.n_significant == 2 else ' 1 stands'} out from chance" in page
    sentence = re.search(r"On the left .*?\. Dimension 2", words(page))[0]
    assert ("higher Moisture and A1" in sentence, re.findall(r"\b\d+,", sentence)) == (True, [])
    headings = re.findall("<h3>(.*?)</h3>", page)
    assert len(headings) == len(set(headings)) > 4


def test_the_report_has_no_python_and_no_false_zeros(written):
    survey = TEA.iloc[:, 12:20].assign(pet=["it's a cat"] * 3 + ["dim1"] * 297)
    mca = MCA().fit(survey)
    sections = ordinate.bootstrap(mca, survey, n_resamples=19).sections()
    text = words(written(mca, sections=sections))
    assert "can make an axis alone: 'pet: it's a cat'." in text
    assert not re.search(r"(?<!pet: )(?<!')dim\d|\(['\"]|p_value|\(0%\)", text)
    own = "On dim2, ('pet', 'dim1') has p = 1e-05."
    assert own in words(written(mca, notices=[own]))
    wide = CA().fit(np.random.default_rng(0).poisson(3, (5, 3_000)) + 1)
    masses = re.findall(r"<tr><th>\d+<td>([^<]*)", written(wide))
    assert len(masses) == 1_005
    assert min(map(float, masses)) > 0
    assert "(0%)" not in wide.summary()


def stacked():
    """With a total, an empty column, a rare one, and two blocks."""
    counts = np.kron(np.eye(2), np.arange(50, 62).reshape(4, 3) ** 3 % 97).astype(int)
    table = pd.DataFrame(counts, columns=pd.MultiIndex.from_product([["sex", "age"], [*"abc"]]))
    table["age", "none"], table["age", "rare"] = 0, [1] + [0] * 7
    table["Total", ""] = table.sum(axis=1)
    return table


def with_gaps():
    answers = TEA.iloc[:, :8].astype(object)
    return answers.mask(np.arange(300)[:, None] < np.full(8, 12)).assign(sex=TEA["sex"])


SENTENCES = {
    "lines": (lambda: CA().fit(stacked()), "('age', 'none')", "1 column ('age: none')"),
    "total": (lambda: CA().fit(stacked()), "column ('Total', '')", "column 'Total'"),
    "blocks": (lambda: CA().fit(stacked()), "columns ('sex', 'a')", "columns 'sex: a', 'sex: b'"),
    "rare": (lambda: CA(min_frequency=2).fit(stacked()), "('age', 'rare')", "'age: rare'"),
    "test": (lambda: CA().fit(datasets.load("hair_eye")), "p = 4.12e-258", "freedom, p < 0.001. It"),
    "gaps": (lambda: MCA().fit(with_gaps()), "of dim1, so", "of Dimension 1, so"),
    "units": (lambda: ordinate.PCA(standardize=False).fit(np.eye(9, 3) * [1, 99, 1]), "dominate dim1", "dominate Dim"),
}


@pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
@pytest.mark.parametrize("name", SENTENCES)
def test_a_sentence_has_one_form_for_the_terminal_and_one_for_the_report(name, written, tmp_path):
    fit, in_terminal, in_report = SENTENCES[name]
    ordinate.save(model := fit(), tmp_path / "model.npz")
    for kept in (model, ordinate.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert in_terminal in " ".join(str(kept.summary()).split())
        assert in_report in (text := words(written(kept)))
        assert not re.search(r"dim\d|', '[^']*'\)\)|\de-\d", text)


def test_outside_variables_and_intervals_have_their_axes_by_title(written):
    dune, sites = datasets.load("dune"), datasets.load("dune_sites")
    pca = ordinate.PCA(3).fit(dune)
    outside = ordinate.associate(pca, dune, sites, 19, dims=(1, 3))
    sections = [*outside.sections(), *ordinate.bootstrap(pca, dune, n_resamples=19).sections()]
    text = words(written(pca, sections=sections, outside=outside))
    assert "r squared is on Dimension 1 and Dimension 3." in text
    assert "Dimension 3 weight low high weight low high weight low high" in text
    assert not re.search(r"dim\d", text)


def test_the_opening_keeps_a_tests_own_level_and_takes_no_other_table_for_one(written):
    dune, sites = datasets.load("dune"), datasets.load("dune_sites")
    cca = ordinate.CCA().fit(dune, sites)
    strict = ordinate.permutation_test(cca, dune, sites, n_permutations=99, level=0.001)
    assert strict.p_values[0] < 0.05
    assert "Dimensions 1 and 2 are not shown to be more than chance" in written(cca, sections=strict.sections())
    prices = Section("Prices", (), pd.DataFrame({"p": [0.01, 0.02]}, ["dim1", "dim2"]))
    assert "The axes were not tested against chance" in written(cca, sections=[prices])


def test_a_sentence_follows_the_arrows_where_weights_have_the_other_sign(written):
    random, y = np.random.default_rng(0), np.repeat(["slim", "stout"], 100)
    size = random.normal(size=200)
    X = pd.DataFrame({"width": size + 1.6 * (y == "stout"), "length": size + 0.8 * (y == "stout")})
    model = SupervisedPCA(1, kind="usual", against="within").fit(X := X + random.normal(0, 0.1, X.shape), y)
    assert model.components_[0, 1] < 0 < model.correlations_.loc["length", "dim1"]
    assert "On the left is slim; on the right is stout, with higher width and length." in words(written(model, X, y))


def test_tables_cover_every_axis_and_the_contributions_of_numbers(written):
    soils = datasets.load("geomorphology")
    famd = FAMD(7).fit(soils)
    table = written(famd).split("<h3>Correlations with the axes</h3>")[1].split("</section>")[0]
    cells = [
        cell for row in re.findall(r"<th>Altitude<td>(.*?)(?=<tr>|\s*</tbody>)", table) for cell in row.split("<td>")
    ]
    shares = 100 * famd.variables_.loc["Altitude"] / famd.eigenvalues_
    assert list(map(float, cells[::2])) == pytest.approx(list(famd.correlations_.loc["Altitude"]), abs=5e-4)
    assert [float(cell.replace("&lt;0.1", "0")) for cell in cells[1::2]] == pytest.approx(list(shares), abs=0.05)


def test_no_axes_gives_a_page_that_says_so(written):
    with pytest.warns(OrdinateWarning, match="no axis exists"):
        ca = CA().fit(np.outer([1, 2, 3], [1, 2, 3]))
    assert "no association at all" in words(written(ca))


def test_individuals_are_named_only_on_request(written):
    model, notice = FAMD().fit(FLOWERS), "Row 'Patient7' isn't like 'Sepal.Width'."
    page = written(model, FLOWERS, FLOWERS.index, notices=[notice])
    assert "Patient" not in page
    assert "Row (a row) isn't like 'Sepal.Width'." in words(page)
    assert len(set(re.findall(r"Patient\d+", written(model, FLOWERS, row_labels=True)))) == 150


@pytest.mark.parametrize("axes", [1, 2])
def test_the_page_does_not_keep_the_order_of_the_rows(written, axes):
    def columns(X, y):
        data = re.search(r'id="individuals".*?application/json">(.*?)</script>', written(model, X, y), re.S)[1]
        return re.findall(r'"(?:bytes|series)":"(.*?)"', data)[:3]

    survey = datasets.load("wg93")
    model, shuffled = MCA(axes).fit(survey[["A", "B"]]), survey.sample(frac=1, random_state=0)
    assert columns(survey, survey["sex"]) == columns(shuffled, shuffled["sex"]) != []


def test_every_notice_and_section_is_shown_once(written):
    with pytest.warns(OrdinateWarning, match="no counts"):
        ca = CA().fit(CHORES.assign(Nobody=0))
    page = written(ca, notices=["Read from a file.", *ca.notices_], sections=[Section("Extra", ("A sentence.",))])
    for text in (
        "Left out for having no counts",
        "Read from a file.",
        "A sentence.",
    ):
        assert page.count(text) == 1


def test_held_out_accuracy_is_shown_once_and_only_for_the_classes(written):
    model, given = SupervisedPCA().fit(FLOWERS, SPECIES), Section("Accuracy", ("Held-out: 1%.",), is_verdict=True)
    assert "Held-out accuracy is 9" in written(model, FLOWERS, SPECIES)
    assert re.findall("Held-out.", written(model, FLOWERS, SPECIES, sections=[given])) == ["Held-out:"]
    assert "Held-out" not in written(model, FLOWERS, FLOWERS["Sepal.Width"])


def test_a_failed_write_leaves_the_earlier_file(written, tmp_path, monkeypatch):
    def fill_disk(path, text, encoding):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    earlier = written(CA().fit(CHORES))
    monkeypatch.setattr(Path, "write_text", fill_disk)
    with pytest.raises(OSError, match="No space"):
        written(CA(1).fit(CHORES))
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == [earlier]
