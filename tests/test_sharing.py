"""Marked values are planted where individuals' names can be, and sought in all that a run writes and prints."""

import numpy as np
import pandas as pd
import pytest
from commands import refusal, run

import ordinate
from ordinate.data.categories import is_free_text

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
MARK, ROWS = "Zq_", 200
RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)).round(2), columns=list("xyz")).assign(
    q1=RANDOM.choice(["often", "seldom", "never"], ROWS),
    q2=RANDOM.choice(["tea", "coffee"], ROWS),
    email=[f"{MARK}{at}@example.org" for at in range(ROWS)],
    comment=[f"{MARK}{at} next door is loud" if at % 10 == 0 else "no" for at in range(ROWS)],
    job=[f"{MARK}mayor", *RANDOM.choice(["nurse", "clerk"], ROWS - 1)],
)
PEOPLE.index = [f"{MARK}person{at}" for at in range(ROWS)]
PEOPLE.iloc[0, 0], PEOPLE.iloc[1, 1] = 40, np.nan


@pytest.fixture
def files(tmp_path):
    """A table under a title and above a note, and metadata that lack one row and have a stranger."""
    (tmp_path / "people.csv").write_text(f"Export by {MARK}clerk\n{PEOPLE.to_csv()}Source: {MARK}doctor\n")
    about = pd.DataFrame({"ward": RANDOM.choice(["east", "west"], ROWS), "address": PEOPLE["email"]}, PEOPLE.index)
    about.rename({f"{MARK}person5": f"{MARK}stranger"}).to_csv(tmp_path / "about.csv")
    return [tmp_path / "people.csv", "--metadata", tmp_path / "about.csv"]


def passed_on(folder, *unless):
    """The text of every result but those named, and of the model file."""
    texts = {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in ("rows.csv", *unless)}
    return {name: text.decode(errors="replace") for name, text in texts.items() if not name.endswith(".png")}


@pytest.mark.parametrize(
    ("arguments", "unless"),
    [
        ("analyse --outside job --colour job --missing drop --segments 4 --resamples 19", []),
        ("mca -x x:z --outside job", []),
        ("pca --colour email -x job", []),
        # A model needs its classes, and fitted_rows.csv is a file of individuals.
        ("spca --label job --attraction Zq_mayor=2", ["model.npz"]),
        ("rda --use x:z --outside job", ["fitted_rows.csv"]),
    ],
)
def test_no_marked_value_is_passed_on(arguments, unless, files, tmp_path):
    command = [*arguments.split(), *files, "--out", tmp_path / "out"]
    texts = {"summary": run(*command).stdout, **passed_on(tmp_path / "out", *unless)}
    texts["json"] = run(*command[:-2], "--json", *(["--out", tmp_path / "out"] * ("--colour" in command))).stdout
    assert [name for name, text in texts.items() if MARK in text] == []


def test_row_labels_show_what_is_otherwise_kept_back(files, tmp_path):
    options = ["--outside", "job", "--missing", "drop", "--row-labels", "--json", "--out", tmp_path / "out"]
    printed, page = run("analyse", *files, *options).stdout, (tmp_path / "out/report.html").read_text("utf-8")
    assert all(
        f"{MARK}{name}" in text for name in ("mayor", "person1'") for text in (printed, page.replace("&#39;", "'"))
    )
    assert f"{MARK}10 next door" not in page


def test_inspect_and_the_doubt_about_patients_quote_no_value(files, tmp_path):
    assert MARK not in run("inspect", *files, "--json").stdout
    PEOPLE[["x", "z", "q1"]].assign(patient=[f"{MARK}{at // 8}" for at in range(ROWS)]).to_csv(files[0], index=False)
    message = refusal("analyse", files[0])
    assert (MARK in message, "--cluster patient" in message) == (False, True)


@pytest.mark.parametrize("row_labels", [False, True])
def test_the_centre_of_a_tiny_segment_is_kept_back(row_labels, tmp_path, no_pictures):
    study = ordinate.analyse(PEOPLE[["x", "z"]], segments=3, row_labels=row_labels, out=tmp_path)
    table = pd.read_csv(tmp_path / "segments.csv")
    assert table["rows"].min() == 1
    assert list(table["dim1"].isna()) == list((table["rows"] < 5) & (not row_labels))
    assert len(study.maps()["segments"].layers[1]) == 2 + row_labels


def test_a_report_from_python_keeps_back_an_outside_category_of_one_row(tmp_path):
    model = ordinate.PCA().fit(X := PEOPLE[["x", "z"]])
    ordinate.report(model, tmp_path / "r.html", X, outside=ordinate.associate(model, X, PEOPLE["job"], 19))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (MARK in page, "nurse" in page) == (False, True)


def test_a_long_tail_of_countries_is_no_free_text():
    tail = [
        "Peru",
        "Chad",
        "Costa Rica",
        "New Zealand",
        "Bosnia and Herzegovina",
        "Mali",
        "Fiji",
        "Laos",
        "Oman",
        "Togo",
    ]
    assert not is_free_text(dict.fromkeys(tail, 1) | {"France": 300})
    assert is_free_text({f"{at} Mill Lane": 1 for at in range(10)} | {"no": 300})
    assert is_free_text({"とても良いサービスでした" + "ね" * at: 1 for at in range(10)} | {"なし": 300})
