"""Experiments 1 to 4 and Figures 1 to 4 of Qing, "A Useful Criterion on Studying Consistent
Estimation in Community Detection"."""

from functools import partial
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from benchmarks import paper
from benchmarks.harness import print_table
from bigcomm import metrics, models, plot, theory

N = 600
# For each experiment: K, the pure nodes of each community, and the methods.
MIXED, SINGLE = ["spacl", "svm-cone"], ["opca", "npca", "rsc", "score"]
EXPERIMENTS = {1: (2, 250, MIXED), 2: (3, 150, MIXED), 3: (2, 300, SINGLE), 4: (3, 200, SINGLE)}
# For each figure: the experiments whose memberships it takes, and n p_in and n p_out.
DRAWINGS = {2: ((1, 2), 60, 1), 4: ((3, 4), 30, 2)}
SEPARATIONS = (0, 0.5, 1, 2, 4, np.inf)


def model_of(experiment: int, p_in: float, p_out: float) -> models.Model:
    K, pure, _ = EXPERIMENTS[experiment]
    memberships = np.vstack([np.repeat(np.eye(K), pure, axis=0), np.full((N - K * pure, K), 1 / K)])
    return models.mmsb(memberships, np.where(np.eye(K), p_in, p_out))


def error(model: models.Model, result) -> float:
    """Equation 9, in the matrix 1-norm."""
    estimate = result.labels if result.memberships is None else result.memberships
    return round(metrics.mixed_error(model.memberships, estimate), 5)


def grid_cell(experiment: int, alpha_in: int, alpha_out: int, draws: int) -> dict:
    model = model_of(experiment, alpha_in * np.log(N) / N, alpha_out * np.log(N) / N)
    seed = (experiment * 100 + alpha_in) * 100 + alpha_out
    return paper.errors_by_method(lambda _: model, EXPERIMENTS[experiment][2], error, draws, seed)


def drawn_model(experiment: int, inside: int, outside: int, draws: int) -> dict:
    model, methods = model_of(experiment, inside / N, outside / N), EXPERIMENTS[experiment][2]
    if methods == MIXED:
        methods = [*MIXED, "mixed-score", "occam", "mixed"]
    return paper.errors_by_method(lambda _: model, methods, error, draws)


def plan(quick: bool) -> list[partial]:
    alphas, draws = ((5, 30), 1) if quick else (range(5, 95, 5), 50)
    return [
        partial(drawn_model, experiment=experiment, inside=inside, outside=outside, draws=draws)
        for experiments, inside, outside in DRAWINGS.values()
        for experiment in experiments
    ] + [
        partial(grid_cell, experiment=experiment, alpha_in=inside, alpha_out=outside, draws=draws)
        for experiment, inside, outside in product(EXPERIMENTS, alphas, alphas)
    ]


def show(records: list[dict], folder: Path) -> None:
    for number, (experiments, inside, outside) in DRAWINGS.items():
        _phase_diagrams(records, experiments, folder / f"qing-{number - 1}.png")
        _drawings(experiments, inside, outside, folder / f"qing-{number}.png")
        print(f"\nFigure {number}: mean error (standard deviation)")
        found = [paper.select(records, drawn_model, experiment=e)[0]["result"] for e in experiments]
        print_table(
            ["method", *(f"K = {EXPERIMENTS[e][0]}" for e in experiments)],
            [[method, *(paper.summary(each[method]) for each in found)] for method in found[0]],
        )
    print("\nExperiments 1 to 4: mean error by the left side of equation 2")
    bands = [f"{low:g} to {high:g}" for low, high in pairwise(SEPARATIONS)]
    print_table(
        ["experiment", "method", *bands, "refused"],
        [
            [experiment, method, *_by_separation(records, experiment, method)]
            for experiment, (_, _, methods) in EXPERIMENTS.items()
            for method in methods
        ],
    )


def _by_separation(records: list[dict], experiment: int, method: str) -> list:
    bands, unit = [[] for _ in SEPARATIONS[1:]], np.log(N) / N
    for cell in paper.select(records, grid_cell, experiment=experiment):
        left = theory.separation(N, cell["alpha_in"] * unit, cell["alpha_out"] * unit).alternative
        bands[np.searchsorted(SEPARATIONS, left + 1e-9) - 1] += cell["result"][method]
    refused = sum(band.count(None) for band in bands)
    return [*(f"{paper.mean(band):.4f}" if band else None for band in bands), refused]


def _phase_diagrams(records: list[dict], experiments: tuple, path: Path) -> None:
    figure, axes = paper.panels(len(experiments), len(EXPERIMENTS[experiments[0]][2]))
    for row, experiment in zip(axes, experiments, strict=True):
        K, _, methods = EXPERIMENTS[experiment]
        cells = paper.select(records, grid_cell, experiment=experiment)
        alphas = sorted({cell["alpha_in"] for cell in cells})
        errors = np.array([[paper.mean(cell["result"][m]) for cell in cells] for m in methods])
        for ax, method, grid in zip(row, methods, errors, strict=True):
            grid, title = grid.reshape(len(alphas), -1), f"{method}, K = {K}"
            plot.error_map(alphas, alphas, grid, title=title, most=errors.max(), ax=ax)
    paper.save_figure(figure, path)


def _drawings(experiments: tuple, inside: int, outside: int, path: Path) -> None:
    figure, axes = paper.panels(1, len(experiments), 4.5, 4.0)
    for ax, experiment in zip(axes[0], experiments, strict=True):
        K, _, methods = EXPERIMENTS[experiment]
        model = model_of(experiment, inside / N, outside / N)
        graph = model.sample()
        result = paper.published(graph, K, methods[-1])
        title = f"K = {K}: {methods[-1]}, error {error(model, result):.4f}"
        plot.drawing(result, graph, title=title, ax=ax)
    paper.save_figure(figure, path)


def main(arguments: list[str] | None = None) -> None:
    paper.reproduce("qing", __doc__, plan, show, arguments)


if __name__ == "__main__":
    main()
