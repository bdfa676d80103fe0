"""Ordination by distances, beside scikit-bio. Both must give the same eigenvalues and the same F.

scikit-bio runs with engine="fast", which is several times quicker at PERMANOVA than its default.
"""

from functools import cache, partial

import numpy as np
from scipy import sparse
from skbio.diversity import beta_diversity
from skbio.stats.distance import permanova
from skbio.stats.ordination import pcoa

from benchmarks.measure import Peer, Workload
from ordinate import DbRDA, PCoA, permutation_test

SAMPLES = 4_000


def reads(rows, columns, filled):
    """Counts along two gradients, as a dense array. Some columns are far commoner than others, as taxa are."""
    random = np.random.default_rng(0)
    logs = (random.normal(size=(rows, 2)) * [0.7, 0.5]) @ random.normal(size=(2, columns)) + random.normal(size=columns)
    logs += random.normal(size=logs.shape)
    counts = np.ceil(5 * np.exp(logs)) * (logs >= np.quantile(logs, 1 - filled))
    counts[:, 0] += 1
    return counts


def groups_of(rows, count):
    return np.random.default_rng(1).permutation(np.arange(rows) % count).astype(str)


def our_f(X, groups, distance):
    return permutation_test(DbRDA(distance=distance), X, groups, by="model").table.loc["model", "F"]


def their_f(distances, groups, engine="fast"):
    return permanova(distances, groups, permutations=999, engine=engine)["test statistic"]


def job(counts):
    groups = groups_of(len(counts), 4)

    def ours():
        return [*PCoA().fit(counts).eigenvalues_, our_f(counts, groups, "braycurtis")]

    def theirs():
        distances = beta_diversity("braycurtis", counts, engine="fast")
        return [*pcoa(distances, dimensions=2, engine="fast").eigvals / len(counts), their_f(distances, groups)]

    return Workload(ours, {"scikit-bio": Peer(theirs)})


@cache
def given_distances(rows):
    return beta_diversity("braycurtis", reads(rows, 100, 1))


def permanova_alone(rows, count):
    """scikit-bio has checked its matrix beforehand, and ordinate checks its own in the time that counts."""
    distances, groups = given_distances(rows), groups_of(rows, count)
    engines = {"scikit-bio": "fast", "its default engine": None}
    peers = {name: Peer(partial(their_f, distances, groups, engine)) for name, engine in engines.items()}
    return Workload(lambda: our_f(distances.data, groups, "precomputed"), peers)


def distances_sparse(share):
    """Bray-Curtis, two axes and PERMANOVA, 4,000 x 3,000, 4% filled"""
    return job(reads(int(SAMPLES * share), 3_000, 0.04))


def distances_dense(share):
    """The same, 4,000 x 500, all filled"""
    return job(reads(int(SAMPLES * share), 500, 1))


def permanova_two(share):
    """PERMANOVA alone, 999 permutations of 4,000 rows in two groups"""
    return permanova_alone(int(SAMPLES * share), 2)


def permanova_ten(share):
    """The same in ten groups"""
    return permanova_alone(int(SAMPLES * share), 10)


def distances_large(share):
    """`PCoA`, Bray-Curtis, sparse 20,000 x 3,000, 4% filled"""
    counts = sparse.csr_array(reads(int(20_000 * share), 3_000, 0.04))
    return Workload(lambda: PCoA().fit(counts).eigenvalues_)


SCALED = [distances_sparse, distances_dense, permanova_two, permanova_ten, distances_large]
