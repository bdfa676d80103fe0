"""Stands in for `ordinate.estimators` in the command, which uses no pipeline, and so need not wait for scikit-learn.

Importing that takes as long as all else that a command does with a small file.
"""

from copy import deepcopy
from inspect import signature
from typing import Any, Self


class BaseEstimator:
    def get_params(self, deep: bool = False) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(signature(type(self)).parameters)}

    def set_params(self, **parameters: Any) -> Self:
        vars(self).update(parameters)
        return self


class TransformerMixin:
    pass


class ClusterMixin:
    pass


class OneToOneFeatureMixin:
    pass


def clone(estimator: BaseEstimator) -> BaseEstimator:
    return type(estimator)(**deepcopy(estimator.get_params()))


def check_is_fitted(estimator: BaseEstimator) -> None:
    """A command asks for no result before it has fitted."""
