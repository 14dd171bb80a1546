"""Experiments 1 to 5 and the Hamsterster study of Liu et al., "Community Detection Based on the
L-infinity convergence of eigenvectors in DCBM". The real networks are read from BIGCOMM_DATA."""

import os
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

import bigcomm
from benchmarks import paper
from benchmarks.harness import print_table
from benchmarks.networks import CLASSIC
from bigcomm import metrics, models, plot
from bigcomm.cli.evaluate import read_labelling
from bigcomm.io.tables import match_ids
from bigcomm.significance.estimate_k import KEstimate

METHODS = ["scdre", "score", "score+", "opca", "npca"]
P = np.array([[1, 0.5, 0.04], [0.5, 1, 0.04], [0.04, 0.04, 1]])  # the paper leaves out the last 1
# The paper's text allows both Bernoulli(θi θj P) and θi θj Bernoulli(P).
ENTRIES = {"binary": models.dcsbm, "scaled": partial(models.general, distribution="constant")}
THETAS = {  # of i / n
    "uniform": lambda place, rng: rng.uniform(0.15, 1, len(place)),
    "equal": lambda place, rng: np.full(len(place), 0.2),
    "linear": lambda place, rng: 0.015 + 0.785 * place,
    "quadratic": lambda place, rng: 0.015 + 0.785 * place**2,
    "two-level": lambda place, rng: np.where(place <= 0.5, 0.015, 0.8),
}
MAX_K = 10  # in Experiment 1


def draw(entries: str, theta: str, n: int, K: int, rng: np.random.Generator) -> models.Model:
    factors = THETAS[theta](np.arange(1, n + 1) / n, rng)
    return ENTRIES[entries](rng.integers(K, size=n), P[:K, :K], factors)


def estimates(entries: str, n: int, K: int, draws: int) -> list[int]:
    rng = np.random.default_rng([n, K])
    graphs = (draw(entries, "uniform", n, K, rng).sample(seed, threads=1) for seed in range(draws))
    return [bigcomm.estimate_k(g, method="eigengap", max_k=MAX_K, threads=1).K for g in graphs]


def error_rates(experiment: int, entries: str, theta: str, n: int, K: int, draws: int) -> dict:
    def error(model: models.Model, result: bigcomm.Result) -> float:
        return metrics.misclassified(model.labels, result.labels) / n

    return paper.errors_by_method(
        partial(draw, entries, theta, n, K), METHODS, error, draws, experiment
    )


def network_errors(name: str) -> dict:
    graph = bigcomm.load(_network(name) / "edges.tsv")
    ids, labels, _ = read_labelling(str(_network(name) / "labels.tsv"))
    truth = labels[match_ids(graph.ids, ids)]
    results = {method: paper.published(graph, len(set(truth)), method) for method in METHODS}
    return {method: metrics.misclassified(truth, r.labels) for method, r in results.items()}


def hamsterster() -> dict:
    graph = bigcomm.load(_network("hamsterster") / "edges.tsv")
    sweep = bigcomm.estimate_k(graph, method="eigengap", threads=1).sweep
    sizes = {method: paper.published(graph, 8, method).report["sizes"] for method in METHODS}
    return {"sweep": list(sweep.items()), "sizes": sizes}


def _network(name: str) -> Path:
    return Path(os.environ["BIGCOMM_DATA"], "networks", name)


def plan(quick: bool) -> list[partial]:
    sizes, usual, draws = ([400], 400, 1) if quick else ([2000, 1000, 500, 400], 1000, 100)
    settings = [(2, "equal", usual, K) for K in (2, 3)]
    settings += [(3, "quadratic", n, K) for K, n in product((2, 3), sizes)]
    settings += [(4, theta, usual, 3) for theta in ("linear", "quadratic", "two-level")]
    jobs = [
        partial(estimates, entries=entries, n=n, K=K, draws=draws)
        for entries, K, n in product(ENTRIES, (2, 3), sizes)
    ] + [
        partial(error_rates, experiment=number, entries=entries, theta=theta, n=n, K=K, draws=draws)
        for entries, (number, theta, n, K) in product(ENTRIES, settings)
    ]
    if "BIGCOMM_DATA" not in os.environ:
        print("Experiment 5 and Hamsterster are skipped: BIGCOMM_DATA is not set")
        return jobs
    return [*jobs, *(partial(network_errors, name=name) for name in CLASSIC), partial(hamsterster)]


def show(records: list[dict], folder: Path) -> None:
    print("\nExperiment 1: draws in which the eigengap gives the true K")
    print_table(
        ["entries", "K", "n", "right", "draws"],
        [
            [r["entries"], r["K"], r["n"], r["result"].count(r["K"]), r["draws"]]
            for r in paper.select(records, estimates)
        ],
    )
    print("\nExperiments 2 to 4: mean share of misclassified nodes (standard deviation)")
    keys = ["experiment", "entries", "theta", "K", "n"]
    print_table(
        keys + METHODS,
        [
            [*(r[key] for key in keys), *map(paper.summary, r["result"].values())]
            for r in paper.select(records, error_rates)
        ],
    )
    for study in paper.select(records, hamsterster):
        print("\nExperiment 5: misclassified nodes")
        rows = [[r["name"], *r["result"].values()] for r in paper.select(records, network_errors)]
        print_table(["network", *METHODS], rows)
        print("\nHamsterster: community sizes at K = 8")
        print_table(["method", "sizes"], list(map(list, study["result"]["sizes"].items())))
        _draw_hamsterster(study["result"], folder / "liu-hamsterster.png")


def _draw_hamsterster(study: dict, path: Path) -> None:
    figure, axes = paper.panels(2, 3)
    first, *others = axes.ravel()
    sweep = dict(study["sweep"])
    estimate = KEstimate(sweep[0.03], "eigengap", np.empty(0), False, None, 0.03, sweep)
    plot.k_against_delta(estimate, ax=first)
    for ax, (method, sizes) in zip(others, study["sizes"].items(), strict=True):
        plot.sizes(np.repeat(np.arange(len(sizes)), sizes), ax=ax)
        ax.set(title=f"{method}, K = 8", yscale="log", ylim=(0.5, 3000))
    paper.save_figure(figure, path)


def main(arguments: list[str] | None = None) -> None:
    paper.reproduce("liu", __doc__, plan, show, arguments)


if __name__ == "__main__":
    main()
