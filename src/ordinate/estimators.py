"""What the models take from scikit-learn. The command puts `cli.plain_estimators` in this module's place."""

from sklearn.base import BaseEstimator, ClusterMixin, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

__all__ = ["BaseEstimator", "ClusterMixin", "OneToOneFeatureMixin", "TransformerMixin", "check_is_fitted", "clone"]
