"""Seeded tables with real axes to find."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist


def dense_counts(rows, columns):
    random = np.random.default_rng(0)
    log_means = (random.normal(size=(rows, 5)) * [0.5, 0.42, 0.35, 0.3, 0.25]) @ random.normal(size=(5, columns)) * 0.6
    return pd.DataFrame(random.poisson(4 * np.exp(log_means)) + (np.arange(rows)[:, None] % columns == range(columns)))


def documents(rows, columns, entries):
    """Word counts in which each document favours the words of one of 30 topics, of unequal size."""
    random = np.random.default_rng(0)
    shares = 0.9 ** np.arange(30)
    document = random.integers(rows, size=int(entries * 1.02))
    topic = random.choice(30, rows, p=shares / shares.sum())[document]
    word = (columns * random.random(len(document)) ** 2).astype(int)
    on_topic = random.random(len(document)) < np.linspace(0.6, 0.3, 30)[topic]
    word = np.where(on_topic, (word // 30 * 30 + topic) % columns, word)
    word[:columns], document[-rows:] = np.arange(columns), np.arange(rows)
    return sparse.csr_array((np.ones(len(word)), (document.astype(np.int32), word.astype(np.int32))), (rows, columns))


def classes(rows, columns, count):
    random = np.random.default_rng(0)
    y = random.integers(count, size=rows)
    X = random.standard_normal((rows, columns))
    X *= np.linspace(2, 1, columns)
    X += random.normal(size=(count, columns))[y]
    return X, y


def survey(rows, variables, levels, numbers=0):
    """Answers, and numbers, that follow five latent traits."""
    random = np.random.default_rng(0)
    traits = random.normal(size=(rows, 5)) * [1.6, 1.4, 1.2, 1.0, 0.9]
    latent = traits[:, np.arange(variables + numbers) % 5] + random.normal(size=(rows, variables + numbers))
    names = [f"answer {level}" for level in range(levels)]
    answers = {f"q{at}": pd.qcut(latent[:, at], levels, names).as_unordered() for at in range(variables)}
    return pd.DataFrame(answers | {f"x{at}": latent[:, variables + at] for at in range(numbers)})


def community(sites, species, variables):
    """Clumped counts of species that peak along three gradients, and noisy measures of those."""
    random = np.random.default_rng(0)
    places, optima = (random.uniform(0, 1, (count, 3)) * [6, 4, 2.5] for count in (sites, species))
    means = random.lognormal(1.5, 1, species) * np.exp(-cdist(places, optima, "sqeuclidean") / 2)
    measures = places[:, np.arange(variables) % 3] + random.normal(size=(sites, variables))
    return pd.DataFrame(random.negative_binomial(2, 2 / (2 + means))), pd.DataFrame(measures)
