"""`fit` as a scikit-learn classifier. It needs the ``sklearn`` extra."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from surrogate.errors import SurrogateError
from surrogate.fitting.data import Array
from surrogate.fitting.fit import fit

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ModuleNotFoundError(
        "SurrogateClassifier needs scikit-learn 1.6 or later; run: pip install scikit-learn",
        name="sklearn",
    ) from error


class SurrogateClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary linear classifier that minimises Σwᵢφ(mᵢ) plus a penalty, for any convex loss φ.

    The parameters are those of `surrogate.fit`. The loss is summed and the intercept is not
    penalised, so ``lam`` is 1/C of ``SVC`` and ``LogisticRegression``.

    Fitting sets ``coef_``, ``intercept_``, ``classes_``, ``support_`` and ``result_``, which is
    the whole `Fit`, with its gap and multipliers.

    >>> model = SurrogateClassifier("max(0, 1 - m)", "l1").fit([[0], [2], [3]], ["a", "b", "b"])
    >>> model.predict([[0.5], [1.5]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self, loss: Any = "hinge", penalty: Any = "l2", lam: Any = 1.0, *, tol: float = 1e-8
    ) -> None:
        self.loss = loss
        self.penalty = penalty
        self.lam = lam
        self.tol = tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        classes = np.unique(y)
        if len(classes) > 2:
            raise SurrogateError(
                f"Only binary classification is supported. y has {len(classes)} classes; "
                "wrap this estimator in sklearn.multiclass.OneVsRestClassifier."
            )
        self.result_ = fit(
            X, y, self.loss, self.penalty, self.lam, sample_weight=sample_weight, tol=self.tol
        )
        self.classes_: NDArray[Any] = classes
        self.coef_ = self.result_.beta[None, :]
        self.intercept_ = np.array([self.result_.beta0])
        self.support_ = self.result_.support
        return self

    def decision_function(self, X: Any) -> Array:
        """The score x·β + β0 of each row. A positive score predicts ``classes_[1]``."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        scores: Array = X @ self.coef_[0] + self.intercept_[0]
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
