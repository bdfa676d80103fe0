"""Answers apart from the gaps among them. Questions that are skipped together are linked, whatever their answers."""

import numpy as np
from scipy import sparse

from ordinate.linalg.arrays import Codes, Mask, Matrix, Vector, ratio
from ordinate.linalg.tables import membership, with_entries
from ordinate.ordination.triplet import Triplet


class AmongAnswers:
    """Measures each answer's indicator z from its share among those who gave any answer.

    z becomes z - a mean(z) / mean(a), where a is 1 on the rows that answered its question, and so is 0 on the others.
    `gaps` marks the categories of missing answers. They, and the variables without one, stay as they are.
    """

    def __init__(self, variable_of: Codes, gaps: Mask) -> None:
        self.variable_of, self.is_answer = variable_of, np.isin(variable_of, variable_of[gaps]) & ~gaps
        answered = membership(variable_of, self.is_answer.astype(np.float64), variable_of[-1] + 1)
        self.pattern = sparse.csr_array(sparse.eye_array(len(gaps)) + answered.T @ answered)
        self.rows = np.repeat(np.arange(len(gaps)), np.diff(self.pattern.indptr))

    def contrasts(self, centre: Vector) -> sparse.csr_array:
        """Give a row for each column of a table with this centre: the combination of columns that takes its place."""
        shares = centre * self.is_answer
        expected = ratio(shares, np.bincount(self.variable_of, shares)[self.variable_of])
        return with_entries(self.pattern, (self.rows == self.pattern.indices) - expected[self.rows])


def answer_variances(triplet: Triplet, gaps: Mask, coefficients: Matrix) -> Vector:
    """The variance of each combination of columns or, if that is less, its variance were all questions asked together.

    Two questions with the shares p and q of answers, and the share t of both, show t / sqrt(p q) of their covariance.
    So one trait that runs through several modules also gives axes that set the modules against each other. Dividing
    by that overlap takes those axes away.
    """
    variable_of = triplet.sums.encoding.variable_of
    # The variables without gaps all overlap alike, so they count as one.
    questions = np.unique(np.where(np.isin(variable_of, variable_of[gaps]), variable_of, -1), return_inverse=True)[1]

    def between_questions(vector: Vector) -> Matrix:
        parts = membership(questions, vector, questions.max() + 1)
        return np.asarray(parts @ triplet.covariance.times(parts.T.toarray()))

    answered = 1 - np.bincount(questions, triplet.covariance.centre * gaps)
    independent = np.outer(answered, answered)
    together = independent + between_questions(gaps.astype(np.float64))
    factors = ratio(np.sqrt(independent), together * (together > triplet.error))
    return np.array([min(one.sum(), (one * factors).sum()) for one in map(between_questions, coefficients.T)])
