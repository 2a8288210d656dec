"""A model solution to train-svm."""

import numpy as np


def train_svm(X, y, lam):
    beta, beta0 = np.zeros(X.shape[1]), 0.0
    best = (np.inf, beta, beta0)
    for step in range(1, 2001):
        slack = 1 - y * (X @ beta + beta0)
        objective = np.maximum(slack, 0).sum() + lam / 2 * beta @ beta
        if objective < best[0]:
            best = (objective, beta, beta0)
        pull = y * (slack > 0)
        g, g0 = lam * beta - pull @ X, -pull.sum()
        rate = 1 / (len(y) * np.sqrt(step))
        beta, beta0 = beta - rate * g, beta0 - rate * g0
    return best[1], best[2]


def train_sparse(X, y, lam):
    beta, beta0 = np.zeros(X.shape[1]), 0.0
    rate = 4 / np.linalg.norm(np.column_stack([X, np.ones(len(y))]), 2) ** 2
    for _ in range(500):
        weight = y * np.exp(-np.logaddexp(0, y * (X @ beta + beta0)))
        v = beta + rate * weight @ X
        beta = np.sign(v) * np.maximum(np.abs(v) - rate * lam, 0)
        beta0 += rate * weight.sum()
    return beta, beta0
