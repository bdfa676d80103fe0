"""Data whose structure is known, gathered in the ways that real data are. `scale` multiplies a sample's size."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ordinate import Crosstab


@dataclass
class Study:
    X: object
    y: object = None
    weights: object = None
    design: dict = field(default_factory=dict)

    @property
    def options(self):
        return {"sample_weight": self.weights, **self.design}


def population(rows, columns, singular_values, unevenness=1.0):
    """Cell probabilities whose axes are cosine waves of about these strengths."""
    masses = [np.exp(-unevenness * np.random.default_rng(size).random(size)) for size in (rows, columns)]
    link = np.ones((rows, columns))
    for axis, strength in enumerate(singular_values, start=1):
        waves = [np.cos(np.pi * axis * (np.arange(size) + 0.5) / size) for size in (rows, columns)]
        link += 2 * strength * np.outer(*waves)
    cells = np.outer(*masses) * link
    return cells / cells.sum()


def table(cells, total, random):
    counts = pd.DataFrame(random.multinomial(total, cells.ravel()).reshape(cells.shape))
    return Study(counts.loc[counts.any(axis=1), counts.any(axis=0)])


def clumped(strength, scale, random):
    """40 sites by 15 species along two gradients. Sites differ about tenfold in size."""
    sites, angles = random.normal(size=(40 * scale, 2)) * [0.9, 0.6], np.arange(15) * 2 * np.pi / 15
    means = np.exp(strength * np.tanh(sites) @ [np.cos(angles), np.sin(angles)] * 2) * np.linspace(3, 12, 15)
    means *= random.uniform(0.2, 2, (len(sites), 1))
    return Study(random.negative_binomial(1.5, 1.5 / (1.5 + means)))


def presences(strength, scale, random):
    """Whether each of those species has more than three individuals at a site."""
    return Study((clumped(strength, scale, random).X > 3).astype(int))


def records(kind, traits, noise):
    """From ten columns of standard noise. Variables 0 to 2 share one trait, and 3 to 5 another."""
    latent = np.repeat(noise[:, :2] * traits, 3, axis=1) + noise[:, 2:8]
    if kind == "numbers":
        return pd.DataFrame(latent * [1, 1.5, 0.7, 1.2, 0.8, 1])
    frame = pd.DataFrame(np.digitize(latent, [-0.3, 1.0])).astype("category")
    if kind == "mixed":
        frame[2], frame[5] = latent[:, 2], np.exp(latent[:, 5] / 2)
    pairs = (noise[:, :2] * traits + noise[:, 8:] > 0.2) @ [1, 2]
    return frame.assign(extra=pd.Categorical(pairs))


def simple(kind, traits, scale, random):
    return Study(records(kind, traits, random.normal(size=(400 * scale, 10))))


def holed(kind, traits, scale, random):
    """A tenth of the active cells are missing, at random."""
    frame = simple(kind, traits, scale, random).X
    return Study(frame.mask((random.random(frame.shape) < 0.1) & (frame.columns != "extra")))


def split(kind, strength, design, random, seen=2):
    """300 rows get `seen` of three modules of four questions, which share one trait of two values.

    With "weights" the forms are sampled at rates from 1 to 4, and with "clusters" each ten rows get one form.
    """
    clusters = np.arange(300) // (10 if design == "clusters" else 1)
    forms = random.integers(3, size=300)[clusters]
    noise = (random.normal(size=(300, 12))[clusters] + random.normal(size=(300, 12))) / np.sqrt(2)
    latent = noise + strength * random.choice([-1, 1], (300, 1))
    frame = pd.DataFrame(latent)
    for column in {"answers": range(12), "mixed": range(0, 12, 2), "numbers": ()}[kind]:
        frame[column] = pd.Categorical(np.digitize(latent[:, column], [-0.3, 0.7]))
    frame = frame.mask((np.arange(12) // 4 - forms[:, None]) % 3 >= seen)
    weights = 2.0**forms * random.lognormal(0, 0.3, 300) if design == "weights" else None
    return Study(frame, weights=weights, design={"clusters": clusters} if design == "clusters" else {})


def two_classes(kind, traits, random):
    """Each trait takes two values. A graded one would bend ordered answers into a horseshoe, a real second axis."""
    noise = random.normal(size=(400, 10))
    noise[:, :2] = np.sign(noise[:, :2])
    return Study(records(kind, traits, noise))


def weighted(kind, traits, scale, random):
    """Weights differ tenfold between groups, which are told by one of the answers."""
    noise = random.normal(size=(2000 * scale, 10))
    chances = np.where(noise[:, 2] > 0.8, 1.0, 0.1)
    drawn = random.random(len(noise)) < chances
    return Study(records(kind, traits, noise[drawn]), weights=random.lognormal(0, 0.2, drawn.sum()) / chances[drawn])


def clustered(kind, traits, scale, random):
    """60 clusters of 2 to 25 rows, with half of all variance between them."""
    clusters = np.repeat(np.arange(60 * scale), np.clip(random.lognormal(2, 0.6, 60 * scale), 2, 25).astype(int))
    noise = (random.normal(size=(60 * scale, 10))[clusters] + random.normal(size=(len(clusters), 10))) / np.sqrt(2)
    return Study(records(kind, traits, noise), design={"clusters": clusters})


def stratified(kind, traits, scale, random):
    """Four equal strata, told by one of the answers, sampled at rates from 1 to 4."""
    strata = np.repeat(np.arange(4), np.array([40, 80, 120, 160]) * scale)
    noise = random.normal(size=(len(strata), 10))
    noise[:, 2] = ndtri((strata + random.random(len(strata))) / 4)
    return Study(records(kind, traits, noise), weights=1 / np.bincount(strata)[strata], design={"strata": strata})


def crossed(study, columns):
    """The extra variable by others. "both" is the nine pairs of an answer on each trait."""
    frame = study.X.assign(both=3 * study.X[0].cat.codes + study.X[3].cat.codes)
    return Study(Crosstab(frame, rows="extra", columns=columns, **study.options))


def labelled(columns, shift, random, balanced=False, visits=1):
    """Three uneven classes, apart in a quarter of the columns. With `visits`, each subject gives that many rows."""
    y = np.repeat([0, 1, 2], [24, 10, 6])
    X = random.normal(size=(40, columns))
    X[:, : columns // 4] += shift * 4 / columns**0.4 * (y[:, None] - 1)
    if visits > 1:
        subjects = np.repeat(np.arange(40), visits)
        return Study(
            X[subjects] + random.normal(size=(len(subjects), columns)) / 2, y[subjects], design={"clusters": subjects}
        )
    return Study(X, y, 1 / np.bincount(y)[y] if balanced else None)


def two_tables(link, as_counts, random):
    """Two groups of three columns, each with a strong trait: its own or, with `link`, the same."""
    traits = random.normal(size=(60, 2))[:, [0, 1 - link]]
    latent = np.repeat(traits, 3, axis=1) * [1, 0, -1, 1, 0, -1] / 2
    if as_counts:
        return Study(random.poisson(np.exp(latent) * random.lognormal(2, 0.8, (60, 1))))
    return Study(latent + random.normal(size=latent.shape) / 3)
