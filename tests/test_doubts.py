"""All doubts come at once, and every choice of every kind of doubt works when it is followed."""

import ast
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from commands import invoke, refusal, result_of
from questionnaires import ratings, with_gaps, worded
from studies import analyse, doubts_of

import ordinate
from ordinate import AmbiguousInputError, InputError

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
RANDOM = np.random.default_rng(0)
ANSWERS = pd.DataFrame(RANDOM.choice(["yes", "no", "unsure"], (120, 4)), columns=list("abcd"))
NUMBERS = pd.DataFrame(RANDOM.normal(50, 8, (120, 3)).round(1), columns=["height", "reach", "span"])
COUNTS = pd.DataFrame(RANDOM.poisson(30, (8, 5))).add_prefix("sp").rename("site {}".format).reset_index()
SPECIES = pd.DataFrame(RANDOM.poisson(0.6, (40, 12)) * RANDOM.integers(1, 30, (40, 12))).add_prefix("sp")
WEIGHTS = (lambda raw: (raw / raw.mean()).round(4))(RANDOM.lognormal(0, 0.4, 120))
VISITS = NUMBERS.assign(arm=np.repeat(["drug", "placebo"], 60))
CLUBS = [f"club {at % 30}" for at in range(120)]
LONG = pd.DataFrame({"site": np.repeat(range(1, 7), 3), "kind": ["ant", "bee", "fly"] * 6, "n": RANDOM.poisson(9, 18)})


BOXES = pd.DataFrame(np.random.default_rng(0).choice(["x", "x", None], (80, 5))).add_prefix("car_")
SKIPPED = np.column_stack([np.zeros((120, 3), bool), np.arange(120) < 60, np.arange(120) >= 60])


def with_cell(table, column, value, row=3):
    changed = table.astype({column: object})
    changed.loc[row, column] = value
    return changed


def labelled_age(path):
    table = NUMBERS.assign(age=[99.0, *RANDOM.integers(18, 80, 119)])
    pyreadstat.write_sav(table, path, variable_value_labels={"age": {99.0: "Refused"}})


def three_sheets(path):
    with pd.ExcelWriter(path) as book:
        for name, table in {"species": COUNTS.iloc[:, 1:], "soil": NUMBERS[:8], "water": NUMBERS[8:16]}.items():
            table.set_axis(COUNTS["index"]).to_excel(book, sheet_name=name)


CASES = [
    ("header", "north,12,3,5\nsouth,4,10,6\neast,2,5,13\nwest,7,7,2\n", "ca", {}),
    (
        "short_header",
        "a,b,c\n" + NUMBERS.assign(height=np.arange(120) * 1.25, q=ANSWERS["a"]).to_csv(header=False, index=False),
        "famd",
        {},
    ),
    ("decimal_mark", "a,b\n1.234,5\n2.345,3\n7.111,9\n4.002,1\n", "pca", {}),
    ("two_decimal_marks", NUMBERS.assign(grade=["1,5", "2,5"] * 60), "famd", {}),
    ("letter_case", ANSWERS.assign(gene=["AA", "Aa", "aa"] * 40), "mca", {}),
    ("stray_words", with_cell(NUMBERS, "height", "tall"), None, {}),
    ("stray_words", with_cell(ANSWERS.assign(q=[1, 2, 3] * 40), "q", "x"), "mca", {}),
    ("stray_words", with_cell(COUNTS, "sp1", "<5"), "ca", {}),
    (
        "stray_words",
        with_cell(SPECIES.assign(depth=NUMBERS["span"], dose=[1, 2] * 20), "dose", "lost"),
        "cca",
        {"constraints": "depth,dose"},
    ),
    ("stray_labels", with_cell(pd.DataFrame({"tag": RANDOM.permutation(120)}).join(NUMBERS), "tag", "x1"), "pca", {}),
    ("open_ended", with_cell(NUMBERS.assign(age=RANDOM.integers(18, 65, 120)), "age", "65 or older"), "famd", {}),
    ("labelled_numbers", labelled_age, "pca", {}),
    ("thin_categories", ANSWERS.assign(club=CLUBS), "mca", {}),
    ("thin_categories", ANSWERS.assign(age=RANDOM.integers(18, 60, 120)), "mca", {}),
    ("design", ANSWERS.assign(w=WEIGHTS, psuid=[1, 2] * 60, stratid=np.repeat(range(6), 20)), None, {"weight": "w"}),
    ("design", VISITS.assign(id=np.repeat(range(101, 141), 3)), None, {"label": "arm"}),
    ("design", VISITS.assign(subject=np.repeat([f"P{at}" for at in range(40)], 3)), None, {"label": "arm"}),
    ("weight", ANSWERS.assign(w=WEIGHTS), None, {}),
    ("weight", ANSWERS.join(ANSWERS.add_suffix("_again")).assign(age=range(120), poids=900 * WEIGHTS**4), "famd", {}),
    ("weight", ANSWERS.assign(w=WEIGHTS), "mca", {}),
    ("weight", ANSWERS.assign(age=RANDOM.integers(18, 80, 120), finalwgt=WEIGHTS * 800), "famd", {}),
    ("missing_numbers", with_cell(NUMBERS, "span", None), "pca", {"missing": "category"}),
    ("counts_as_answers", COUNTS, "mca", {}),
    ("counts_as_answers", pd.get_dummies(ANSWERS).astype(int), "mca", {}),
    ("answers_as_counts", pd.DataFrame(RANDOM.integers(1, 6, (60, 15))).add_prefix("q"), "ca", {}),
    ("odd_counts", COUNTS.assign(latitude=NUMBERS["span"], year=[2020, 2021] * 4), "ca", {}),
    ("blank_counts", with_cell(COUNTS, "sp2", None), "ca", {}),
    ("blank_counts", with_cell(COUNTS, "sp2", "NA"), "dca", {}),
    ("long_table", LONG, "ca", {}),
    (
        "counts_with_text",
        SPECIES.assign(soil=["clay", "sand"] * 20, depth=NUMBERS["span"], pH=NUMBERS["reach"]),
        None,
        {},
    ),
    ("whole_numbers", pd.DataFrame(RANDOM.integers(0, 5, (60, 4))).add_prefix("q"), None, {}),
    ("whole_numbers", pd.DataFrame(RANDOM.integers(20, 100, (60, 4))).add_prefix("mark"), None, {}),
    ("frequencies", LONG.assign(site="site " + LONG["site"].astype(str)), None, {}),
    ("frequencies", ANSWERS.value_counts().reset_index(), None, {}),
    ("never_together", NUMBERS.assign(a=WEIGHTS, b=WEIGHTS[::-1]).mask(SKIPPED), "pca", {}),
    ("thin_categories", NUMBERS.assign(patient=[f"p {at // 6}" for at in range(120)]), "famd", {"resamples": 19}),
    ("odd_counts", SPECIES.iloc[:14, :3].add(1).assign(depth=range(5, 75, 5), age=range(90, 1490, 100)), "ca", {}),
    ("odd_counts", pd.DataFrame({"text": CLUBS[:9], "year": range(1960, 1996, 4), "words": LONG["n"][:9]}), "ca", {}),
    ("metadata_sheet", three_sheets, "cca", {"metadata": "table.xlsx"}),
    ("weight", NUMBERS.assign(finalwgt=RANDOM.integers(2000, 9000, 120)), None, {}),
    ("clumps", SPECIES, "ca", {"resamples": 19}),
    ("off_scale", with_gaps(ratings(120)).fillna(9), "pca", {}),
    ("text_ratings", worded(ratings(120)).join(NUMBERS), "pca", {}),
    ("text_ratings", ANSWERS, "pca", {}),
    ("skipped_block", ANSWERS.join(BOXES), None, {}),
    ("uneven_totals", SPECIES.add(1).mul(np.arange(1, 41), axis=0), "pcoa", {}),
    ("tasting", BOXES.assign(judge=np.repeat(range(20), 4), cup=list("wxyz") * 20), None, {}),
    ("lacking_question", [ANSWERS, ANSWERS.drop(columns="d")], None, {}),
    ("two_tables", [COUNTS, COUNTS[["index"]].assign(depth=NUMBERS["span"], heat=NUMBERS["reach"])], None, {}),
    ("changed_question", [ANSWERS, ANSWERS.replace({"d": {"unsure": "maybe"}})], None, {}),
]


def saved(table, folder, name="table"):
    path = folder / (name + (".xlsx" if table is three_sheets else ".sav" if callable(table) else ".csv"))
    if callable(table):
        table(path)
    else:
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return path


def flags(options):
    values = ((name, one) for name, value in options.items() for one in (value if isinstance(value, list) else [value]))
    return [word for name, value in values for word in (f"--{name}", value)]


@pytest.mark.parametrize(("kind", "table", "analysis", "options"), CASES, ids=[case[0] for case in CASES])
def test_every_choice_works_in_python_and_in_the_command(kind, table, analysis, options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = table if isinstance(table, list) else [table]
    paths = [saved(one, tmp_path, f"table{at or ''}") for at, one in enumerate(tables)]
    command = [analysis or "analyse", *flags(options), *paths]
    [doubt] = doubts_of(paths, analysis, **options)
    refused = invoke(*command, "--json")
    [printed] = json.loads(refused.stdout)["doubts"]
    assert (doubt.kind, refused.exit_code, printed["question"]) == (kind, 2, doubt.question)
    assert len(doubt.choices) >= 2
    for choice, shown in zip(doubt.choices, printed["choices"], strict=True):
        study = analyse(paths, **{"analysis": analysis, **options, **choice.options})
        assert result_of(*command, *shown["arguments"])["eigenvalues"] == list(study.model.eigenvalues_)


def test_every_kind_of_doubt_has_a_case():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(ordinate.__file__).parent.rglob("*.py"))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    kinds = {getattr(call.args[0], "value", None) for call in calls if getattr(call.func, "id", "") == "ask"}
    assert kinds - {None} == {case[0] for case in CASES} - {"stray_words", "stray_labels", "open_ended"}


def messy():
    table = with_cell(with_cell(NUMBERS, "height", "tall"), "span", "n.d.", row=9)
    return table.assign(gene=["AA", "Aa", "aa"] * 40, allele=["b", "B"] * 60, club=CLUBS, team=CLUBS[::-1])


def test_all_doubts_come_at_once_and_like_columns_share_one(tmp_path):
    expected = {
        "stray_words": ["height", "span"],
        "letter_case": ["gene", "allele"],
        "thin_categories": ["club", "team"],
    }
    for source in (messy(), saved(messy(), tmp_path)):
        assert {doubt.kind: doubt.columns for doubt in doubts_of(source)} == expected
    message = refusal("analyse", saved(messy(), tmp_path))
    assert all(
        words in message for words in ("3 questions", "--na tall --na n.d.", "--exclude club,team", "--case keep")
    )


@pytest.mark.parametrize("gap", ["", "NA"])
def test_gaps_do_not_hide_that_a_column_names_people_or_has_thin_categories(tmp_path, gap):
    table, path = pd.concat([ANSWERS] * 5, ignore_index=True), tmp_path / "survey.csv"
    table.assign(referrer=pd.Series([f"person{at}" for at in range(40)])).to_csv(path, index=False, na_rep=gap)
    study = analyse(path, resamples=0)
    assert "person" not in str(study)
    np.testing.assert_allclose(study.model.eigenvalues_, analyse(table, resamples=0).model.eigenvalues_)
    table.assign(club=pd.Series(CLUBS)).to_csv(path, index=False, na_rep=gap)
    assert [(doubt.kind, doubt.columns) for doubt in doubts_of(path)] == [("thin_categories", ["club"])]


def test_the_first_choice_of_a_weight_gives_the_weighted_analysis():
    [doubt] = doubts_of(ANSWERS.assign(w=WEIGHTS))
    study = analyse(ANSWERS.assign(w=WEIGHTS), **doubt.choices[0].options)
    np.testing.assert_allclose(study.model.eigenvalues_, ordinate.MCA().fit(ANSWERS, None, WEIGHTS).eigenvalues_)


@pytest.mark.parametrize(
    "table",
    [
        ANSWERS.assign(weight=NUMBERS["span"], height=NUMBERS["height"]),
        ANSWERS.assign(weight=NUMBERS["span"], height=RANDOM.integers(150, 200, 120)),
        ANSWERS.assign(wgt=NUMBERS["span"], hgt=RANDOM.integers(150, 200, 120)),
        ANSWERS.assign(score=WEIGHTS * 2 - 1),
        ANSWERS[["a"]].assign(weight=NUMBERS["span"]),
    ],
)
def test_a_measurement_is_not_taken_for_a_weight(table):
    assert analyse(table).plan.analysis == "famd"


def test_a_weight_that_is_passed_over_is_pointed_out():
    def kinds(**options):
        return {notice.kind for notice in analyse(ANSWERS.assign(w=WEIGHTS), "mca", **options).notices}

    assert "unused_weight" in kinds(use="a:d")
    assert "unused_weight" not in kinds(exclude="w") | kinds(weight="w")


def test_a_choice_that_would_fail_is_not_offered():
    table = with_cell(NUMBERS.assign(q=[1, 2, 3] * 40), "q", "x")
    offered = [[next(iter(choice.options)) for choice in doubts_of(table, name)[0].choices] for name in ("famd", "pca")]
    assert offered == [["na", "categorical", "exclude"], ["na", "exclude"]]


def test_with_one_way_out_there_is_a_plain_error_that_names_it():
    with pytest.raises(InputError, match=r"na=\['tall'\]") as raised:
        analyse(with_cell(NUMBERS, "height", "tall"), "pca", supplementary="height")
    assert not isinstance(raised.value, AmbiguousInputError)


def test_an_error_that_no_choice_mends_comes_before_the_doubts():
    with pytest.raises(InputError, match="cannot be negative"):
        analyse(messy().assign(w=[-1, 2] * 60), "famd", weight="w")


def test_a_choice_keeps_the_values_of_a_saved_plan():
    table = with_cell(NUMBERS, "reach", -99)
    plan = analyse(table, na=-99).plan
    [doubt] = doubts_of(with_cell(table, "height", "tall"), plan=plan)
    assert doubt.choices[0].options == {"na": ["-99", "tall"]}


def test_read_table_has_doubts_too_and_they_can_be_pickled():
    text = with_cell(NUMBERS, "height", "tall").to_csv(index=False)
    with pytest.raises(AmbiguousInputError) as raised:
        ordinate.read_table(io.StringIO(text))
    [doubt] = pickle.loads(pickle.dumps(raised.value)).doubts
    assert [ordinate.read_table(io.StringIO(text), **choice.options).shape[1] for choice in doubt.choices] == [3, 2]


def test_a_cell_cannot_steer_the_terminal_through_a_doubt(tmp_path):
    message = refusal("pca", saved(with_cell(NUMBERS, "height", "\x1b[2J{}; rm"), tmp_path))
    assert "\x1b" not in message
    assert r"--na '\x1b[2J{}; rm'" in message
