"""Each named method against a plain float64 rendering of its definition, on the large networks.

`python -m benchmarks.definitions` needs `BIGCOMM_DATA`. The rendering takes ARPACK's vectors to
full precision, and the best of ten starts of scikit-learn's k-means. k-means has many optima, so
beside the ARI stand the ARI between two renderings with other seeds, and two figures taken on the
rendering's rows: our labels' cost over its own, and the share of nodes at their nearest centre.
"""

import argparse
import os
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import bmat
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin

import bigcomm
from benchmarks import by_hand, harness
from benchmarks.by_hand import degrees, giant, scaled, shares, successive_projection
from benchmarks.job import DIRECTED

# Those whose largest component has over 20,000 nodes, each with a K.
NETWORKS = {
    "facebook_pages": 4,
    "cora_full": 10,
    "as_internet": 16,
    "challenge_50k_stream": 8,
    "fashion_knn": 10,
    "gowalla": 8,
    "ego_twitter": 8,
    "com_dblp": 8,
    "cnr_2000": 8,
    "subreddits": 8,
    "road_moscow": 4,
}


def network(folder: Path, name: str, directed: bool):
    """The largest component. Arcs are as the file has them, and join a sender to a receiver."""
    path = next((folder / "networks" / name).glob("edges.*"))
    A = bigcomm.load(path, columns=[0, 1], directed=directed).to_scipy()
    if directed:
        senders, receivers = giant(bmat([[None, A], [A.T, None]], "csr")).reshape(2, -1)
        A = A.multiply(senders[:, None]).tocsr()
        A.eliminate_zeros()
    keep = senders | receivers if directed else giant(A)
    return A[keep][:, keep]


def leading(A, K, seed, which="LM"):
    start = np.random.default_rng(seed).random(A.shape[0])
    values, vectors = eigsh(A, K, which=which, v0=start, ncv=2 * K + 24)
    order = np.argsort(-np.abs(values) - 1e-9 * values)
    return values[order], vectors[:, order]


def singular(A, K, seed):
    gram = LinearOperator(A.shape, lambda x: A.T @ (A @ x), dtype=float)
    values, right = leading(gram, K, seed)
    return A @ right / np.sqrt(values), right


def unit(rows, slack=1e-300):
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + slack)


def ratios(vectors, limit=None):
    limit = limit or np.log(len(vectors))
    return np.clip(vectors[:, 1:] / (np.abs(vectors[:, :1]) + 1e-300), -limit, limit)


def embedding(method: str, A, K: int, seed: int = 0):
    """The rows that a method hands to k-means; for the directed ones, which of the 2n they are."""
    d, n = degrees(A), A.shape[0]
    if method == "opca":
        return leading(A, K, seed)[1]
    if method == "npca":
        return leading(scaled(A, d), K, seed)[1]
    if method == "rsc":
        return unit(leading(scaled(A, d + d.mean()), K, seed)[1])
    if method == "rsc-tau":
        tau = d.mean() / 4
        L, u = scaled(A, d + tau), np.sqrt(tau / n / (d + tau))
        return leading(
            LinearOperator(A.shape, lambda x: L @ x + u * (u @ x), dtype=float), K, seed
        )[1]
    if method == "score":
        return ratios(leading(A, K, seed)[1])
    if method == "score+":
        values, vectors = leading(scaled(A, d + 0.1 * d.max()), K + 1, seed)
        return ratios((vectors * values)[:, : K + (1 - values[K] / values[K - 1] <= 0.1)], np.inf)
    if method == "scdre":
        return unit(leading(A, K, seed)[1])
    into = degrees(A.T)
    if method == "di-sim":
        left, right = singular(scaled(A, d + d.mean(), into + d.mean()), K, seed)
        return unit(np.vstack([left[d > 0], right[into > 0]]))
    left, right = singular(A, K, seed)
    if not stacks(method, A):
        both = (d > 0) & (into > 0)
        return np.hstack([ratios(left[both]), ratios(right[both])])
    return ratios(np.vstack([left[d > 0], right[into > 0]]))


def stacks(method: str, A) -> bool:
    senders, receivers = degrees(A) > 0, degrees(A.T) > 0
    few = (senders & receivers).sum() < min(senders.sum(), receivers.sum()) / 10
    return method == "di-sim" or few


def kmeans(rows, K, seed):
    return KMeans(K, n_init=10, random_state=seed).fit(rows)


def memberships(method: str, A, K: int, seed: int, pure):
    """`pure` is for `svm-cone`, whose paper leaves the slab of candidates open."""
    values, vectors = leading(A, K, seed, "LA" if method == "occam" else "LM")
    vectors[:, 0] = np.abs(vectors[:, 0])
    if method == "spacl":
        return shares(unit(vectors) @ np.linalg.inv(successive_projection(vectors)))
    if method == "occam":
        n = A.shape[0]
        rows = unit(
            vectors * np.sqrt(values), 0.1 * (A.sum() / (n * (n - 1) * K)) ** 0.2 * K**1.5 / n**0.3
        )
        return shares(unit(rows) @ np.linalg.pinv(kmedians(rows, K, seed)))
    if method == "svm-cone":
        rows, corners = unit(vectors), vectors[pure]
    else:
        rows = np.insert(ratios(vectors), 0, 1, axis=1)
        corners = successive_projection(kmeans(rows, 3 * K, seed).cluster_centers_)
    rates = corners * values @ corners.T
    inside, largest = rates.diagonal(), np.abs(rates).max(axis=1)
    return shares(
        rows @ np.linalg.inv(corners) * np.sqrt(np.where(inside > 1e-4 * largest, inside, largest))
    )


def kmedians(rows, K, seed):
    centres = kmeans(rows, K, seed).cluster_centers_
    for _ in range(100):
        labels = pairwise_distances_argmin(rows, centres)
        pulls = 1 / (np.linalg.norm(rows - centres[labels], axis=1) + 1e-12)
        centres = means(rows, labels, pulls)
    return centres


def means(rows, labels, weights):
    sums = np.column_stack([np.bincount(labels, weights * column) for column in rows.T])
    return sums / np.maximum(np.bincount(labels, weights), 1e-300)[:, None]


@dataclass
class Comparison:
    seconds: float
    ari: float
    own_ari: float | None  # between two renderings
    cost: float | None = None
    nearest: float | None = None


def compare(method: str, A, K: int, twice: bool = True) -> Comparison:
    began = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        result = bigcomm.detect(A, K, method=method, weight=False)
    seconds, seeds, labels = time.perf_counter() - began, range(1 + twice), result.labels
    if result.memberships is not None:
        found = [
            memberships(method, A, K, seed, result.corner_rows).argmax(axis=1) for seed in seeds
        ]
        return Comparison(seconds, *agreements(labels, found))
    if method in DIRECTED:
        sender, receiver = result.sender, result.receiver
        labels = labels[(sender >= 0) & (receiver >= 0)]
        if stacks(method, A):
            labels = np.concatenate([sender[sender >= 0], receiver[receiver >= 0]])
    each = [embedding(method, A, K, seed) for seed in seeds]
    found = [kmeans(rows, K, seed).labels_ for rows, seed in zip(each, seeds, strict=True)]
    rows, ones = each[0], np.ones(len(labels))
    ours, theirs = (
        np.square(rows - means(rows, one, ones)[one]).sum() for one in (labels, found[0])
    )
    distances = [np.square(rows - centre).sum(axis=1) for centre in means(rows, labels, ones)]
    nearest = np.mean(np.argmin(distances, axis=0) == labels)
    return Comparison(seconds, *agreements(labels, found), ours / theirs, nearest)


def agreements(labels, found):
    own = adjusted_rand_score(*found) if len(found) == 2 else None
    return max(adjusted_rand_score(labels, one) for one in found), own


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument(
        "--methods", nargs="+", choices=by_hand.METHODS, default=list(by_hand.METHODS)
    )
    args, rows = parser.parse_args(arguments), []
    for name in args.networks:
        matrices = [network(Path(os.environ["BIGCOMM_DATA"]), name, way) for way in (False, True)]
        for method in args.methods:
            try:
                figures = vars(
                    compare(method, matrices[method in DIRECTED], NETWORKS[name])
                ).values()
            except bigcomm.BigcommError as error:
                figures = [None, type(error).__name__, None, None, None]
            rows.append([name, NETWORKS[name], method, *figures])
    header = ["network", "K", "method", "seconds", "ARI", "its own", "cost", "nearest"]
    harness.print_table(header, rows)


if __name__ == "__main__":
    main()
