"""The workloads of NCA. Each of our fits includes the five refits behind its held-out accuracy."""

from functools import partial

from sklearn.datasets import load_digits
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale

from benchmarks import data
from benchmarks.measure import Peer, Workload
from ordinate import NCA, SupervisedPCA


def beside_scikit_learn(X, y):
    theirs = partial(NeighborhoodComponentsAnalysis(2, random_state=0).fit, scale(X), y)
    return Workload(partial(NCA().fit, X, y), {"scikit-learn's NCA": Peer(theirs, None)})


def beside_supervised_pca(X, y):
    return Workload(partial(NCA().fit, X, y), {"SupervisedPCA": Peer(partial(SupervisedPCA().fit, X, y), None)})


def nca_digits():
    """`NCA`, 1,500 handwritten digits"""
    X, y = load_digits(return_X_y=True)
    return beside_scikit_learn(X[:1_500], y[:1_500])


def nca():
    """`NCA`, 1,500 x 20, 3 classes"""
    return beside_scikit_learn(*data.classes(1_500, 20, 3))


def nca_tall(share):
    """`NCA`, 500,000 x 100, 10 classes"""
    return beside_supervised_pca(*data.classes(int(500_000 * share), 100, 10))


def nca_wide(share):
    """`NCA`, 200 x 20,000, 3 classes"""
    return beside_supervised_pca(*data.classes(200, int(20_000 * share), 3))


SCALED = [nca_tall, nca_wide]
FIXED = [nca_digits, nca]
