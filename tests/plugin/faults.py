"""A pytest plugin that plants one fault in the library: `-p tests.plugin.faults --fault NAME`."""

from dataclasses import replace
from fractions import Fraction
from importlib import import_module

import numpy as np
from hypothesis import Phase, settings

import surrogate as sg


def redefine(name, formula):
    """This must happen before anything else imports the catalogue."""
    catalogue = import_module("surrogate.losses.catalogue")
    catalogue.CATALOGUE = {**catalogue.CATALOGUE, name: formula}


def with_penalties_swapped(fit, X, y, loss, penalty, lam, **options):
    return fit(X, y, loss, {"l1": "l2", "l2": "l1"}[penalty], lam, **options)


def with_the_intercept_penalised(fit, X, y, loss, penalty, lam, **options):
    """The intercept becomes a feature. Mirrored data, at half weight, pin the free one at 0."""
    n, rows = len(y), np.column_stack([X, np.ones(len(y), dtype=int)])
    halves = np.full(2 * n, 0.5)
    both = fit(
        np.vstack([rows, -rows]),
        np.append(y, -y),
        loss,
        penalty,
        lam,
        sample_weight=halves,
        **options,
    )
    alpha, margins = both.alpha[:n] + both.alpha[n:], both.margins[:n]
    return replace(both, beta=both.beta[:-1], beta0=both.beta[-1], alpha=alpha, margins=margins)


def stopped_early(fit, X, y, loss, penalty, lam, **options):
    """The solver gets 99% of the way from 0 to the optimum, and still claims its gap."""
    best = fit(X, y, loss, penalty, lam, **options)
    number = Fraction if options.get("exact") else float
    beta, beta0, margins = (number("0.99") * x for x in (best.beta, best.beta0, best.margins))
    size = abs(beta).sum() if penalty == "l1" else beta @ beta / 2
    objective = number(sg.Loss(loss)(margins.astype(float)).sum()) + number(lam) * size
    return replace(best, beta=beta, beta0=beta0, margins=margins, objective=objective)


def replace_fit(faulty):
    right = sg.fit
    sg.fit = lambda *arguments, **options: faulty(right, *arguments, **options)


FAULTS = {
    "hinge-shifted": lambda: redefine("hinge", "max(0, 0.9 - m)"),
    "natural-log-for-base-2": lambda: redefine("logistic_base2", "log(1 + exp(-m))"),
    "intercept-penalised": lambda: replace_fit(with_the_intercept_penalised),
    "l1-swapped-with-l2": lambda: replace_fit(with_penalties_swapped),
    "stopped-early": lambda: replace_fit(stopped_early),
}

# It is enough that a property fails, so no time goes on shrinking its example.
settings.register_profile("unshrunk", phases=[Phase.explicit, Phase.generate])


def pytest_addoption(parser):
    parser.addoption("--fault", choices=list(FAULTS), required=True)


def pytest_configure(config):
    FAULTS[config.getoption("--fault")]()
