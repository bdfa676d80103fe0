"""Trackers: the places, the test and the sentences are held to what a plain calculation on the records gives."""

import json
import re
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from studies import analyse

import ordinate
from ordinate import InputError
from ordinate.messages import KEYWORDS, worded
from ordinate.show.draw.interactive import interactive_map
from ordinate.study.table import record_cells, records
from ordinate.study.tracking.wave_order import in_order

pytestmark = pytest.mark.filterwarnings("ignore::ordinate.OrdinateWarning")
BRANDS, TRAITS = ["Arno", "Brio", "Calla", "Dune"], ["cheap", "modern", "safe", "fast", "green"]
WAVES = ["spring", "autumn", "winter"]
GRID = {"analysis": "ca", "grid": "Q_*_*", "by": "wave"}


def tracker(size=240):
    """Homes of two answer in most waves. After the first wave, Calla is seen as modern and no longer as cheap."""
    random = np.random.default_rng(0)
    chances = np.tile(random.uniform(0.2, 0.5, (4, 5)), (3, 1, 1))
    chances[:, :3, :2] = [[0.8, 0.1], [0.1, 0.8], [0.7, 0.2]]
    chances[1:, 2, :2] = [0.1, 0.8]
    wave, person = np.divmod(np.arange(3 * size), size)
    habits = np.where(
        random.random((3 * size, 1)) < 0.5, random.random((size, 20))[person], random.random((3 * size, 20))
    )
    ticks = pd.DataFrame(1 * (habits < chances.reshape(3, -1)[wave]))
    ticks.columns = [f"Q_{brand}_{trait}" for brand in BRANDS for trait in TRAITS]
    design = {"wave": np.array(WAVES)[wave], "home": person // 2, "area": person // 2 % 7}
    table = ticks.assign(**design, w=random.lognormal(0, 0.4, 3 * size), n=random.integers(0, 4, 3 * size))
    return table[random.random(3 * size) < 0.8].reset_index(drop=True)


def people(size=300):
    """The young rate everything higher in the second wave."""
    random = np.random.default_rng(1)
    table = pd.DataFrame({"wave": np.repeat([2023, 2024], size), "age": random.choice(["old", "young"], 2 * size)})
    mood = random.normal(size=2 * size) + 1.2 * ((table["wave"] == 2024) & (table["age"] == "young"))
    return table.assign(**{name: mood + random.normal(size=2 * size) for name in "abcd"})


TRACKER, PEOPLE = tracker(), people()


def textbook(table, m, a, weight=None, cluster=None, strata=None):
    """The places of one point and the unadjusted p-values of its moves, from a dense table of influences."""
    w = table[weight].to_numpy() if weight else np.ones(len(table))
    keys = [table[strata] if strata else 0 * w, table[cluster] if cluster else np.arange(len(table))]
    by_unit = pd.DataFrame(np.column_stack([m, a]) * w[:, None]).groupby([table["wave"], *keys]).sum()
    places, influences, freedoms = [], [], []
    for wave in table["wave"].unique():
        masses, sums = by_unit.loc[wave][0], by_unit.loc[wave].iloc[:, 1:]
        places.append((sums.sum() / masses.sum()).to_numpy())
        u, e, n = (sums - np.outer(masses, places[-1])) / masses.sum(), masses.sum() ** 2 / (masses**2).sum(), len(sums)
        sizes = masses.groupby(level=0).transform("size")
        factors = e / (e - 1) * (n - 1) / n * sizes / (sizes - 1)
        influences.append((u - u.groupby(level=0).transform("mean")).mul(np.sqrt(factors), axis=0))
        freedoms.append((e - 1) * (n - u.index.get_level_values(0).nunique()) / (n - 1))
    p_values = []
    for at, (earlier, later) in enumerate(pairwise(influences)):
        u, move, d = (
            later.sub(earlier, fill_value=0).to_numpy(),
            places[at + 1] - places[at],
            min(freedoms[at : at + 2]),
        )
        q = len(move)
        p_values.append(stats.f.sf(move @ np.linalg.solve(u.T @ u, move) * (d - q + 1) / (q * d), q, d - q + 1))
    return np.array(places), p_values


def holm(p_values):
    p_values = np.ravel(p_values)
    return [min(1, max((p_values >= other).sum() * other for other in p_values if other <= p)) for p in p_values]


def assert_follows_textbook(study, table, parts, axes=(0, 1), **design):
    found = [textbook(table, m, a[:, list(axes)], **design) for m, a in parts]
    places = np.array([places for places, _ in found])
    assert_allclose(study.places[[f"dim{axis + 1}" for axis in axes]], places.reshape(-1, len(axes)), atol=1e-12)
    assert_allclose(study.moves["distance"], np.linalg.norm(np.diff(places, axis=1), axis=2).ravel())
    assert_allclose(study.moves["p"], holm([p_values for _, p_values in found]), rtol=1e-7)


def brand_parts(study, table):
    ticks = [table.filter(like=f"Q_{brand}_").to_numpy() for brand in BRANDS]
    return [(part.sum(axis=1), part @ study.model.columns_.standard.to_numpy()) for part in ticks]


def stories(study):
    [section] = [section for section in study.sections() if section.heading == "What moved"]
    return [worded(sentence, KEYWORDS) for sentence in section.sentences]


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"weight": "w"},
        {"strata": "area"},
        {"cluster": "home"},
        {"weight": "w", "cluster": "home", "strata": "area"},
    ],
)
def test_a_grid_follows_the_formula_under_each_design(design):
    study = analyse(TRACKER, **GRID, **design)
    assert_follows_textbook(study, TRACKER, brand_parts(study, TRACKER), **design)
    assert study.moves.query("p < 0.05")[["point", "from", "to"]].to_numpy().tolist() == [["Calla", "spring", "autumn"]]
    assert_allclose(study.model.eigenvalues_, analyse(TRACKER, **GRID | {"by": None}, **design).model.eigenvalues_)


@pytest.mark.parametrize(("options", "axes"), [({"n_components": 1}, [0]), ({"dims": (3, 1)}, [2, 0])])
def test_moves_are_on_the_axes_of_the_map(options, axes):
    study = analyse(TRACKER, **GRID, **options)
    assert_follows_textbook(study, TRACKER, brand_parts(study, TRACKER), axes)
    assert len(study.maps()["map"].curves_of("move")) == (study.moves["p"] <= 0.05).sum() > 0


def test_supplementary_rows_are_followed_and_supplementary_columns_do_not_move_them():
    study = analyse(TRACKER, **GRID, supplementary_rows="Dune", supplementary="green")
    table = TRACKER.drop(columns=TRACKER.filter(like="green").columns)
    assert_follows_textbook(study, table, brand_parts(study, table))


@pytest.mark.parametrize("analysis", ["pca", "famd", "mca", "mfa"])
def test_everyone_segments_and_categories_follow_the_formula(analysis):
    table = PEOPLE.assign(**(PEOPLE[[*"abcd"]].clip(-1, 1).round() if analysis == "mca" else {}))
    groups = {"group": {"x": ["a", "b"], "y": ["c", "d"], "z": ["age"]}, "supplementary_groups": "z"}
    study = analyse(table, analysis, by="wave", segments=2, **groups if analysis == "mfa" else {"supplementary": "age"})
    scores = study.model.transform(table)
    segments = study.segments.nearest(scores)
    members = np.array([segments > 0, segments == 1, segments == 2, table["age"] == "old", table["age"] == "young"])
    assert_follows_textbook(study, table, [(m, m[:, None] * scores) for m in members])
    assert list(study.moves["point"]) == ["Everyone", "Segment 1", "Segment 2", "age: old", "age: young"]
    assert "wave" not in study.model.feature_names_in_
    # A trail passes around its category, also where the map stretches the categories.
    *layers, stops = study.maps()["map"].layers
    [categories] = [layer for layer in layers if layer.source == "supplementary_columns"]
    middle = np.average(stops.coordinates[-2:], axis=0, weights=study.places["base"][-2:])
    assert_allclose(middle, categories.coordinates[1])


@pytest.mark.parametrize("design", [{}, {"cluster": "home", "weight": "w"}])
def test_counts_are_repeated_records(design):
    repeated = TRACKER.loc[TRACKER.index.repeat(TRACKER["n"])].reset_index(drop=True)
    for table in (GRID, {"rows": "area", "columns": "Q_Calla_cheap", "by": "wave"}):
        counted, plain = (
            analyse(TRACKER, counts="n", **table, **design),
            analyse(repeated, **table, **design),
        )
        pd.testing.assert_frame_equal(counted.moves, plain.moves)
        pd.testing.assert_frame_equal(counted.places, plain.places)


def test_frequency_weights_are_repeated_rows():
    table = PEOPLE.assign(n=np.arange(len(PEOPLE)) % 3)
    repeated = table.loc[table.index.repeat(table["n"])].drop(columns="n").reset_index(drop=True)
    counted = analyse(table, "pca", by="wave", supplementary="age", weight="n", weight_type="frequency")
    pd.testing.assert_frame_equal(counted.moves, analyse(repeated, "pca", by="wave", supplementary="age").moves)


def test_amounts_are_followed_but_tested_only_by_cluster():
    options = {"rows": "area", "columns": "Q_Calla_cheap", "counts": "w", "by": "wave"}
    study = analyse(TRACKER, **options)
    assert study.moves["p"].isna().all()
    assert "holds amounts" in stories(study)[0]
    clustered = analyse(TRACKER, **options, cluster="home")
    assert clustered.moves["p"].notna().all()
    assert_allclose(clustered.moves["distance"], study.moves["distance"])


def test_batches_give_what_the_whole_gives(tmp_path, monkeypatch):
    TRACKER.to_csv(path := tmp_path / "a.csv", index=False)
    design = {"by": "wave", "weight": "w", "cluster": "home", "strata": "area"}
    crossed = {"rows": "n", "columns": "Q_Calla_*"}
    plans = [GRID, crossed, {"analysis": "mca", "use": "Q_Calla_*", "supplementary": "n"}]
    wholes = [analyse(path, **plan | design) for plan in plans]
    read = ordinate.reading.file_table.FileTable.frames

    def in_pieces(table, *args, **options):
        for frame, lines in read(table, *args, **options):
            yield from (
                (frame.iloc[part], lines[part]) for part in filter(len, np.split(np.arange(len(frame)), [2, 250]))
            )

    monkeypatch.setattr("ordinate.reading.file_table.FileTable.frames", in_pieces)
    monkeypatch.setattr(record_cells, "_HELD_CELLS", 0)
    monkeypatch.setattr(records, "BATCH_CELLS", 1)
    for plan, whole in zip(plans, wholes, strict=True):
        pieces = analyse(path, **plan | design)
        pd.testing.assert_frame_equal(pieces.moves, whole.moves)
        assert stories(pieces) == stories(whole)


def test_the_sentence_of_a_grid_is_true_of_its_ticks():
    verdict, story = stories(analyse(TRACKER, **GRID))
    ticks = TRACKER.filter(like="Q_Calla_").set_axis(TRAITS, axis=1).groupby(TRACKER["wave"]).sum()
    shares = ticks.div(ticks.sum(axis=1), axis=0)
    modern, cheap = (
        "{:.0%} to {:.0%} of its ticks".format(*shares.loc[WAVES[:2], name]) for name in ("modern", "cheap")
    )
    assert verdict.startswith("Of 8 moves from one wave to the next, 1 is more than chance on dimensions 1 and 2.")
    assert story == (
        f"'Calla' moved from 'spring' to 'autumn' (p < 0.001), "
        f"towards 'modern' ({modern}), and away from 'cheap' ({cheap})."
    )


def test_a_trait_that_fewer_tick_is_not_what_a_brand_moved_towards():
    table, is_later = TRACKER.copy(), TRACKER["wave"] != "spring"
    table.loc[is_later, ["Q_Arno_cheap", "Q_Arno_safe", "Q_Arno_fast", "Q_Arno_green"]] = 0
    table["Q_Arno_modern"] = 1 * (np.arange(len(table)) % 10 < np.where(is_later, 3, 4))
    [story] = [text for text in stories(analyse(table, **GRID)) if text.startswith("'Arno'")]
    assert "away from 'cheap'" in story
    assert "towards" not in story


def test_the_means_in_a_sentence_are_of_given_answers():
    table = PEOPLE.assign(**{name: PEOPLE[name].mask(PEOPLE.index % 7 == at) for at, name in enumerate("abcd")})
    story = stories(analyse(table, "pca", by="wave", supplementary="age"))[1]
    means = table.query("age == 'young'").groupby("wave")[[*"abcd"]].mean()
    named = re.findall(r"higher '(\w)' \(mean (\S+) to (\S+)\)", story)
    assert story.startswith("'age: young' moved from '2023' to '2024'")
    assert len(named) == 2
    for name, *figures in named:
        assert figures == [f"{mean:z.2f}" for mean in means[name]]


def test_an_absent_point_and_few_clusters_get_no_test():
    table = TRACKER.copy()
    table.loc[table["wave"] == "winter", table.filter(like="Dune").columns] = 0
    study = analyse(table, **GRID)
    assert study.moves[["distance", "p"]].isna().sum().tolist() == [1, 1]
    assert np.isnan(study.moves["p"].iloc[-1])
    assert len(study.maps()["map"].curves_of("step")) == 6
    few = analyse(TRACKER.assign(town=TRACKER["home"] % 4), **GRID, cluster="town")
    assert few.moves["p"].isna().all()
    assert stories(few)[0].startswith("No move could be tested")


def test_a_question_that_a_wave_lacks_is_pointed_out():
    grid, people = TRACKER.copy(), PEOPLE.assign(d=PEOPLE["d"].mask(PEOPLE["wave"] == 2024))
    grid.loc[grid["wave"] == "spring", grid.filter(like="green").columns] = 0
    studies = [
        analyse(grid, **GRID),
        analyse(people, "pca", by="wave"),
        analyse(TRACKER, **GRID),
    ]
    said = [
        [str(notice).split(",")[0] for notice in study.notices if notice.kind == "not_in_wave"] for study in studies
    ]
    assert said == [["No one has 'green' in the wave 'spring'"], ["No one has 'd' in the wave 2024"], []]


def test_answers_that_never_vary_are_tested_sensibly():
    lines = [(1, "a", "x"), (2, "a", "y"), (1, "b", "z"), (2, "b", "z"), (1, "c", "x"), (2, "c", "x")]
    table = pd.DataFrame(lines, columns=["wave", "brand", "why"]).assign(n=40)
    p = analyse(table, rows="brand", columns="why", counts="n", by="wave").moves["p"]
    assert p[0] < 1e-6
    assert list(p[1:]) == [1, 1]


def test_rows_with_no_wave_shape_the_axes_and_a_lone_row_is_no_wave():
    table = TRACKER.assign(wave=TRACKER["wave"].mask(TRACKER.index % 50 == 9))
    table.loc[300, "wave"] = "Ann Smith"
    study = analyse(table, **GRID)
    assert study.waves["base"].to_dict() == table["wave"].value_counts()[WAVES].to_dict()
    assert {"no_wave", "lone_wave"} <= {notice.kind for notice in study.notices}
    assert_allclose(study.model.eigenvalues_, analyse(TRACKER, **GRID).model.eigenvalues_)


def test_the_place_of_a_handful_is_kept_back():
    table = PEOPLE.assign(age=PEOPLE["age"].mask(PEOPLE.index.isin([*range(20), 400, 401]), "child"))
    for row_labels in (False, True):
        study = analyse(table, "pca", by="wave", supplementary="age", row_labels=row_labels)
        places, moves = (found.set_index("point").loc["age: child"] for found in (study.places, study.moves))
        assert list(places["base"]) == [20, 2]
        assert list(places["dim1"].notna()) == [True, row_labels]
        assert np.isfinite(moves["distance"]) == row_labels
        assert np.isnan(moves["p"])


def test_a_tracker_with_no_place_to_show_still_has_its_map():
    study = analyse(PEOPLE.iloc[297:303], "pca", by="wave")
    assert study.places["dim1"].isna().all()
    assert [layer["name"] for layer in interactive_map(study.maps()["map"])["layers"]] == ["Variables"]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ([10, 9, 11], [1, 0, 2]),
        (["W10", "W9", "W11"], [1, 0, 2]),
        (["2024-02-01", "2023-12-01", "2024-11-01"], [1, 0, 2]),
        (["Q1 2024", "Q4 2023", "Q2 2024"], [1, 0, 2]),
        (["Feb 2024", "December 2023", "Apr 2024"], [1, 0, 2]),
        (["01/02/2024", "15/01/2024", "01/03/2024"], [1, 0, 2]),
        (["01/02/2024", "02/01/2024"], [0, 1]),
        (["Nov", "Dec", "Jan"], [0, 1, 2]),
        (["pre", "post", "follow-up"], [0, 1, 2]),
    ],
)
def test_waves_are_in_the_order_of_time_where_their_names_tell_it(names, expected):
    dtype = pd.CategoricalDtype(sorted(names))
    order, _ = in_order(dtype.categories.get_indexer(names).tolist(), dtype)
    assert list(dtype.categories[order]) == [names[at] for at in expected]


def test_a_declared_order_and_dates_are_followed():
    declared = TRACKER.astype({"wave": pd.CategoricalDtype(WAVES[::-1], ordered=True)})
    assert list(analyse(declared, **GRID).waves.index) == WAVES[::-1]
    days = ["2024-09-01", "2024-06-01", "2024-03-01"]
    dated = TRACKER.assign(wave=pd.to_datetime(TRACKER["wave"].map(dict(zip(WAVES, days, strict=True)))))
    assert list(analyse(dated, **GRID).waves.index) == days[::-1]


@pytest.mark.parametrize(
    ("table", "options", "fault"),
    [
        (TRACKER.assign(wave="spring"), GRID, "'wave' has only one"),
        (TRACKER.assign(wave=np.arange(len(TRACKER))), GRID, "waves in 'wave'"),
        (TRACKER, {"analysis": "ca", "by": "wave"}, "needs the records"),
        (TRACKER, {"rows": "wave", "columns": "area", "by": "wave"}, "give its waves too"),
        (TRACKER.assign(home=TRACKER["home"].mask(TRACKER.index == 5)), GRID | {"cluster": "home"}, "missing on 1 row"),
        (PEOPLE, {"analysis": "dca", "by": "wave"}, "by is for ca or mca or famd or pca or mfa"),
        (PEOPLE, {"analysis": "pca", "by": "wave", "supplementary": "wave"}, "two parts"),
    ],
)
def test_what_is_no_tracker_is_refused(table, options, fault):
    with pytest.raises(InputError, match=fault):
        analyse(table, **options)


def test_trails_follow_the_scaling_and_are_firm_only_on_the_tested_axes():
    study = analyse(TRACKER, **GRID, n_components=3)
    calla = study.places.query("point == 'Calla'")[["dim1", "dim2"]][:2]
    [move] = study.maps(scaling="column_principal")["map"].curves_of("move")
    assert_allclose(move.xy, calla / np.sqrt(study.model.eigenvalues_[:2]))
    planes = interactive_map(study.maps()["map"])["planes"]
    assert [sum(curve["role"] == "move" for curve in plane["curves"]) for plane in planes] == [1, 0, 0]
    assert "not tested on these axes" in " ".join(planes[1]["notes"])


def test_every_output_has_the_moves(tmp_path):
    study = analyse(TRACKER, **GRID, out=tmp_path / "results")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results/moves.csv"), study.moves)
    pd.testing.assert_frame_equal(pd.DataFrame(json.loads(study.to_json())["moves"]), study.moves)
    assert "moved from &#39;spring&#39; to &#39;autumn&#39;" in (tmp_path / "results/report.html").read_text("utf-8")
    pd.testing.assert_frame_equal(analyse(TRACKER, plan=tmp_path / "results").moves, study.moves)
    study.write(tmp_path / "results.xlsx")
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    assert next(book["moves"].values) == ("point", "from", "to", "distance", "p")
