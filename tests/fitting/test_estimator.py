import doctest
import pickle

import numpy as np
import pytest

import surrogate as sg

pytest.importorskip("sklearn")

from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from surrogate.fitting import estimator as module
from surrogate.fitting.estimator import SurrogateClassifier

X, SPECIES = load_iris(return_X_y=True)


@parametrize_with_checks(
    [
        SurrogateClassifier(),
        SurrogateClassifier("logistic", "l1", 0.1),
        SurrogateClassifier("max(0, 1 - m)^2"),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("loss", "peer"),
    [
        ("hinge", SVC(kernel="linear", C=0.5, tol=1e-9)),
        ("logistic", LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12)),
    ],
)
def test_lam_is_one_over_c(loss, peer):
    model = SurrogateClassifier(loss, lam=2).fit(X, SPECIES == 2)
    assert model.coef_ == pytest.approx(peer.fit(X, SPECIES == 2).coef_, abs=1e-3)


def test_a_loss_object_survives_a_grid_search_and_a_pickle():
    grid = {"loss": [sg.Loss("max(0, 1 - m)"), sg.Loss("exp(-m)")], "lam": [1, 1e6]}
    search = GridSearchCV(SurrogateClassifier(), grid, cv=2).fit(X, SPECIES == 2)
    assert search.best_params_["lam"] == 1
    assert pickle.loads(pickle.dumps(search.best_estimator_)).score(X, SPECIES == 2) > 0.9


def test_three_classes_are_refused_with_a_remedy_that_works():
    with pytest.raises(sg.SurrogateError, match="OneVsRestClassifier"):
        SurrogateClassifier().fit(X, SPECIES)
    assert (
        np.mean(OneVsRestClassifier(SurrogateClassifier()).fit(X, SPECIES).predict(X) == SPECIES)
        > 0.9
    )


def test_the_example_in_the_docstring():
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
