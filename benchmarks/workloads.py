"""What is measured. Each function takes the share of the full size to run at."""

import logging
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import dask.array as da
import numpy as np
import prince
from distributed import Client
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ordinate
from benchmarks import data, peers
from benchmarks.measure import Peer, Workload
from ordinate import CA, FAMD, MCA, MFA, SupervisedPCA, SupervisedPCACV, bootstrap, pairs


def fit(model, *arguments):
    return lambda: model.fit(*arguments).eigenvalues_


def in_r(table, *names):
    return {name: Peer(partial(peers.by_r, name, table), times_itself=True) for name in names if peers.has_r(name)}


def in_prince(name, table):
    """prince and saiph estimate a few axes by a randomised SVD. That is timed, and their exact SVD is checked."""
    run = partial(peers.by_prince, name, table, 5)
    return {"prince": Peer(run, exactly=partial(run, "scipy"))}


def in_python(name, table):
    return {
        **in_prince(name, table),
        "saiph": Peer(
            partial(peers.by_saiph, table, 5), in_proportion=True, exactly=partial(peers.by_saiph, table, None)
        ),
    }


def leading(scatter):
    return np.linalg.eigvalsh(scatter)[:-3:-1]


def by_classes(X, y, kind, weights=None):
    """`super` or alpha, from each class's covariance."""
    X, weights = np.asarray(X, dtype=float), np.ones(len(y)) if weights is None else weights
    if X.shape[1] > len(X):
        X = np.linalg.qr((X - X.mean(axis=0)).T, mode="r").T

    def all_pairs(rows):
        return weights[rows].sum() ** 2 * np.cov(X[rows].T, aweights=weights[rows], bias=True)

    groups = np.split(np.argsort(y), np.cumsum(np.bincount(y))[:-1])
    between = all_pairs(slice(None)) - sum(all_pairs(rows) for rows in groups if len(rows) > 1)
    if kind == "super":
        return leading(between)
    inside = sum(all_pairs(rows) / (len(rows) * (len(rows) - 1) / 2) for rows in groups) / len(groups)
    return leading(between / ((len(y) ** 2 - sum(len(rows) ** 2 for rows in groups)) / 2) - kind * inside)


def by_distances(X, y=None):
    """`norm` or `supernorm`, from strips of the Laplacian."""
    X, scatter = X - X.mean(axis=0), 0
    for rows in np.array_split(np.arange(len(X)), len(X) // 500 + 1):
        distances = cdist(X[rows], X)
        weights = 1 / np.where((distances > 0) & (y is None or y[rows, None] != y), distances, np.inf)
        scatter += X[rows].T @ (X[rows] * weights.sum(axis=1, keepdims=True) - weights @ X)
    return leading(scatter)


def ca_dense(share):
    """CA, dense 20,000 x 500"""
    counts = data.dense_counts(int(20_000 * share), 500)
    return Workload(fit(CA(5), counts), in_prince("CA", counts) | in_r(counts, "R ca", "R FactoMineR CA"))


def ca_sparse(share):
    """CA, sparse 100,000 x 20,000, 5M entries (60 MB)"""
    counts = data.documents(int(100_000 * share), int(20_000 * share), int(5e6 * share))
    return Workload(fit(CA(10), counts), {"svds": Peer(partial(peers.by_svds, counts, 10))})


def ca_sparse_axes(share):
    """CA, the same with 10M entries, 50 axes"""
    counts = data.documents(int(100_000 * share), int(20_000 * share), int(10e6 * share))
    return Workload(fit(CA(50), counts), {"svds": Peer(partial(peers.by_svds, counts, 50))})


def ca_square(share):
    """CA, dense 3,000 x 1,900"""
    counts = data.dense_counts(int(3_000 * share**0.5), int(1_900 * share**0.5))
    return Workload(fit(CA(5), counts), in_prince("CA", counts))


def in_vegan(name, counts, variables, count=5, tolerance=1e-9):
    peer = Peer(partial(peers.by_r, name, counts, variables, count), tolerance, times_itself=True)
    return {name: peer} if peers.has_r(name) else {}


def cca(share):
    """CCA, 2,000 x 500, 10 constraints"""
    tables = data.community(int(2000 * share), 500, 10)
    return Workload(fit(ordinate.CCA(5), *tables), in_vegan("vegan cca", *tables))


def rda(share):
    """RDA, the same"""
    tables = data.community(int(2000 * share), 500, 10)
    return Workload(fit(ordinate.RDA(5), *tables), in_vegan("vegan rda", *tables))


def cca_test(share):
    """CCA's test of the model, the same, 999 permutations"""
    tables = data.community(int(2000 * share), 500, 10)
    test = partial(ordinate.permutation_test, ordinate.CCA(), *tables, by="model")
    return Workload(lambda: test().table["F"], in_vegan("vegan permutest", *tables, 1))


def dca(share):
    """DCA, the same, 4 axes"""
    tables, model = data.community(int(2000 * share), 500, 10), ordinate.DCA(4)
    # vegan stops iterating at a residual of 5e-6, and its later axes then differ.
    return Workload(lambda: model.fit(tables[0]).eigenvalues_[:2], in_vegan("vegan decorana", *tables, 2, 1e-3))


def outside(share):
    """`associate`, 10 numbers on a PCA of the same, 999 permutations"""
    tables = data.community(int(2000 * share), 500, 10)
    found = partial(ordinate.associate, ordinate.PCA(standardize=False).fit(tables[0]), *tables)
    return Workload(lambda: found().table["r_squared"][:5], in_vegan("vegan envfit", *tables))


def cca_sparse(share):
    """CCA, sparse 100,000 x 20,000, 5M entries, 10 constraints"""
    counts = data.documents(int(100_000 * share), int(20_000 * share), int(5e6 * share))
    variables = counts @ np.random.default_rng(0).normal(size=(counts.shape[1], 10))
    return Workload(fit(ordinate.CCA(), counts, variables), {"CA": Peer(fit(CA(), counts), None)})


def mca(share):
    """MCA, 200,000 x 20 of 5 levels, categorical"""
    answers = data.survey(int(200_000 * share), 20, 5)
    return Workload(fit(MCA(5), answers), in_python("MCA", answers) | in_r(answers, "R FactoMineR MCA"))


def mca_text(share):
    """MCA, the same as text"""
    answers = data.survey(int(200_000 * share), 20, 5).astype(str)
    return Workload(fit(MCA(5), answers), in_python("MCA", answers))


def mca_wide(share):
    """MCA, 200,000 rows, 20,000 categories"""
    rows, levels = int(200_000 * share), int(1000 * share)
    answers = data.survey(rows, 20, levels)
    columns = (np.column_stack([answers[name].cat.codes for name in answers]) + levels * np.arange(20)).ravel()
    indicators = sparse.csr_array((np.ones(len(columns)), columns, np.arange(rows + 1) * 20))
    return Workload(fit(MCA(5), answers), {"svds": Peer(partial(peers.by_svds, indicators, 5))})


def famd(share):
    """FAMD, 200,000 x (10 + 10)"""
    table = data.survey(int(200_000 * share), 10, 5, numbers=10)
    return Workload(fit(FAMD(5), table), in_python("FAMD", table) | in_r(table, "R FactoMineR FAMD"))


def mfa(share):
    """MFA, 200,000 x 40 numbers in 4 groups"""
    table = data.survey(int(200_000 * share), 0, 5, numbers=40)
    groups = {f"group {at}": list(table.columns[10 * at : 10 * at + 10]) for at in range(4)}

    def theirs(engine="sklearn"):
        return prince.MFA(n_components=5, random_state=0, engine=engine).fit(table, groups=groups).eigenvalues_

    return Workload(fit(MFA(5, groups=groups), table), {"prince": Peer(theirs, exactly=partial(theirs, "scipy"))})


def pca(share):
    """PCA, 500,000 x 100 (400 MB), standardized"""
    X, _ = data.classes(int(500_000 * share), 100, 10)
    pipeline = make_pipeline(StandardScaler(), PCA(5, random_state=0))
    peer = Peer(lambda: pipeline.fit(X)[-1].explained_variance_, in_proportion=True)
    return Workload(fit(ordinate.PCA(5), X), {"scikit-learn": peer})


def segments(share):
    """`Segments`, 10,000 x 20 on 5 axes, with profiles and stability"""
    table = data.survey(int(10_000 * share), 0, 5, numbers=20)
    model = ordinate.Segments(ordinate.PCA(5))
    return Workload(lambda: model.fit(table).merge_costs_[:5], in_r(table, "R FactoMineR HCPC"))


def many_segments(share):
    """`Segments`, 1,000,000 x 20 on 5 axes"""
    table = data.survey(int(1_000_000 * share), 0, 5, numbers=20)
    model, peer = ordinate.Segments(ordinate.PCA(5), 6), KMeans(6, n_init=10, random_state=0)
    scores = ordinate.PCA(5).fit_transform(table)
    return Workload(
        lambda: model.fit(table),
        {"10 starts of scikit-learn's k-means on the scores": Peer(lambda: peer.fit(scores), None)},
    )


def imputation(share):
    """FAMD, 200,000 x (10 + 10), 5% missing"""
    table = data.survey(int(200_000 * share), 10, 5, numbers=10)
    holed = table.mask(np.random.default_rng(1).random(table.shape) < 0.05)
    numbers, truth, model = holed.iloc[:, 10:].to_numpy(), table.iloc[:, 10:].to_numpy(), FAMD(5)

    def errors():
        filled = {"ordinate": model.coded(holed).table.minus(0.0)[:, :10], "IterativeImputer": theirs()}
        filled["column means"] = np.nanmean(numbers, axis=0)
        found = {
            name: np.sqrt((((values - truth) / truth.std(axis=0))[np.isnan(numbers)] ** 2).mean())
            for name, values in filled.items()
        }
        listed = ", ".join(f"{name} {error:.3f}" for name, error in found.items())
        return f"error on the hidden numbers, in deviations: {listed}"

    def theirs():
        return IterativeImputer(random_state=0).fit_transform(numbers)

    return Workload(fit(model, holed), {"IterativeImputer on the numbers": Peer(theirs, None)}, remark=errors)


def against_pca(kind, X, y, weights=None):
    peer = Peer(lambda: PCA(2, random_state=0).fit(X), None)
    expected = partial(by_classes, X, y, kind, weights)
    return Workload(fit(SupervisedPCA(kind=kind), X, y, weights), {"scikit-learn PCA": peer}, expected)


def super_(share):
    """`super`, 500,000 x 100 (400 MB), 10 classes"""
    return against_pca("super", *data.classes(int(500_000 * share), 100, 10))


def alpha(share):
    """alpha 2, the same"""
    return against_pca(2, *data.classes(int(500_000 * share), 100, 10))


def super_float32(share):
    """`super`, float32"""
    X, y = data.classes(int(500_000 * share), 100, 10)
    return against_pca("super", X.astype(np.float32), y)


def super_columns(share):
    """`super`, column-major"""
    X, y = data.classes(int(500_000 * share), 100, 10)
    return against_pca("super", np.asfortranarray(X), y)


def super_weighted(share):
    """`super`, weighted"""
    X, y = data.classes(int(500_000 * share), 100, 10)
    return against_pca("super", X, y, np.random.default_rng(0).uniform(1, 3, len(y)))


def super_classes(share):
    """`super`, 10,000 classes"""
    return against_pca("super", *data.classes(int(500_000 * share), 100, int(10_000 * share)))


def super_wide(share):
    """`super`, wide 500 x 50,000"""
    return against_pca("super", *data.classes(500, int(50_000 * share), 10))


def norm(share, rows=30_000, columns=50):
    """`norm`, 30,000 x 50"""
    X, _ = data.classes(int(rows * share), columns, 2)
    square = np.random.default_rng(0).random((3000, 3000))

    def as_many_operations():
        started = time.perf_counter()
        square @ square
        return (time.perf_counter() - started) * len(X) ** 2 * columns / len(square) ** 3, None

    peer = Peer(as_many_operations, None, times_itself=True)
    return Workload(
        fit(SupervisedPCA(kind="norm"), X), {"2n²m at the matrix-product rate": peer}, partial(by_distances, X)
    )


def norm_narrow(share):
    """`norm`, 50,000 x 6"""
    return norm(share, 50_000, 6)


def norm_wide(share):
    """`norm`, 10,000 x 500"""
    return norm(share, 10_000, 500)


def supernorm(share):
    """`supernorm`, the same, 2 classes"""
    X, y = data.classes(int(30_000 * share), 50, 2)
    peer = Peer(fit(SupervisedPCA(kind="norm"), X), None)
    return Workload(fit(SupervisedPCA(kind="supernorm"), X, y), {"`norm`": peer}, partial(by_distances, X, y))


def random_pairs(share):
    """`Normalized(max_pairs=5_000_000)`, 1,000,000 x 50"""
    X, _ = data.classes(int(1_000_000 * share), 50, 2)
    model, some = SupervisedPCA(kind=pairs.Normalized(max_pairs=int(5e6 * share))), X[: int(30_000 * share**0.5)]
    return Workload(fit(model, X), {"exact on 30,000 rows": Peer(fit(SupervisedPCA(kind="norm"), some), None)})


def random_pairs_error(share):
    """The same number of pairs from 60,000 x 50, within 1% of exact"""
    X, _ = data.classes(int(60_000 * share**0.5), 50, 2)
    model = SupervisedPCA(kind=pairs.Normalized(max_pairs=int(5e6 * share)))
    return Workload(fit(model, X), {"exact": Peer(fit(SupervisedPCA(kind="norm"), X), 0.01)})


def target(share, power):
    X, _ = data.classes(int(1_000_000 * share), 50, 2)
    model = SupervisedPCA(kind=pairs.TargetDifference(power))
    return Workload(fit(model, X, X[:, 0] + X[:, 1] ** 2), {"scikit-learn PCA": Peer(lambda: PCA(2).fit(X), None)})


def target_1(share):
    """`TargetDifference(1)`, 1,000,000 x 50"""
    return target(share, 1)


def target_2(share):
    """`TargetDifference(2)`, the same"""
    return target(share, 2)


def chunks(share):
    """`super`, 500,000 x 100, by `partial_fit` in 10 chunks"""
    X, y = data.classes(int(500_000 * share), 100, 10)

    def in_chunks():
        model = SupervisedPCA()
        for rows, labels in zip(np.array_split(X, 10), np.array_split(y, 10), strict=True):
            model.partial_fit(rows, labels)
        return model.eigenvalues_

    return Workload(in_chunks, {"`fit`": Peer(fit(SupervisedPCA(), X, y))})


@cache
def cluster():
    return Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


def on_cluster(kind, X, y, partitions):
    """The rows are on the workers before the clock starts."""

    def spread(values):
        parts = np.array_split(values, partitions)
        held = zip(cluster().scatter(parts, hash=False), parts, strict=True)
        return da.concatenate([da.from_delayed(future, part.shape, part.dtype) for future, part in held])

    peer = Peer(fit(SupervisedPCA(kind=kind), X, y))
    return Workload(fit(SupervisedPCA(kind=kind), spread(X), spread(y)), {"in memory": peer})


def dask_super():
    """`super`, 2,000,000 x 100, on two Dask workers"""
    return on_cluster("super", *data.classes(2_000_000, 100, 10), partitions=8)


def dask_norm():
    """`norm`, 30,000 x 50, on two Dask workers"""
    return on_cluster("norm", *data.classes(30_000, 50, 2), partitions=6)


def repeated(call, times):
    return lambda: [call() for _ in range(times)][-1]


def ca_small():
    """100 fits of CA, 10 x 5"""
    counts = data.dense_counts(10, 5)
    peer = Peer(repeated(partial(peers.by_prince, "CA", counts, 2), 100))
    return Workload(repeated(fit(CA(), counts), 100), {"prince": peer})


def supervised_small():
    """100 fits of `super`, 150 x 4"""
    X, y = data.classes(150, 4, 3)
    peer = Peer(repeated(lambda: PCA(2).fit(X), 100), None)
    return Workload(
        repeated(fit(SupervisedPCA(), X, y), 100), {"scikit-learn PCA": peer}, partial(by_classes, X, y, "super")
    )


def one_row():
    """100 calls of `transform` on one row"""
    counts = data.dense_counts(10, 5)
    ours, theirs, row = CA().fit(counts), prince.CA().fit(counts), counts.iloc[:1]
    peer = Peer(repeated(lambda: np.abs(theirs.row_coordinates(row)), 100))
    return Workload(repeated(lambda: np.abs(ours.transform(row)), 100), {"prince": peer})


def resamples():
    """`bootstrap`, 999 resamples of 20 x 10"""
    counts = data.dense_counts(20, 10)
    peer = Peer(repeated(partial(peers.by_prince, "CA", counts, 2), 100), None)
    return Workload(lambda: bootstrap(CA(), counts, units="counts"), {"100 prince fits": peer})


def cross_validation(share):
    """`SupervisedPCACV`, 20 alphas, 100,000 x 100: time spent fitting"""
    X, y = data.classes(int(100_000 * share), 100, 10)
    alphas, cv = list(np.geomspace(0.1, 100, 20)), StratifiedKFold(5)
    pipeline = make_pipeline(SupervisedPCA(), KNeighborsClassifier())
    # The search is asked for no score, so that it spends its time on fitting alone.
    search = GridSearchCV(pipeline, {"supervisedpca__kind": alphas}, cv=cv, scoring=lambda *_: 0.0, refit=False)

    def fitting(model):
        return 5 * model.fit(X, y).cv_results_["mean_fit_time"].sum(), None

    peer = Peer(partial(fitting, search), None, times_itself=True)
    return Workload(partial(fitting, SupervisedPCACV(alphas=alphas, cv=cv)), {"GridSearchCV": peer}, times_itself=True)


def command_help():
    """`ordinate --help`"""
    run = partial(subprocess.run, check=True, capture_output=True)
    peer = Peer(partial(run, [sys.executable, "-c", "import sklearn.base"]), None)
    return Workload(partial(run, [Path(sys.executable).with_name("ordinate"), "--help"]), {"import sklearn.base": peer})


SCALED = [
    ca_dense, ca_square, ca_sparse, ca_sparse_axes, mca, mca_text, mca_wide, famd, mfa, pca, imputation, segments,
    many_segments, super_, alpha, super_float32, super_columns, super_weighted, super_classes, super_wide, norm,
    norm_narrow, norm_wide, supernorm, random_pairs, random_pairs_error, target_1, target_2, cross_validation, chunks,
    cca, rda, cca_test, dca, outside, cca_sparse,
]  # fmt: skip
FIXED = [ca_small, supervised_small, one_row, resamples, command_help, dask_super, dask_norm]
