"""Other libraries, each in the fastest set-up that we found for it.

All read the file with pyarrow, use a planted graph's dense ids as indices without mapping them,
and get float32 where they take it. Leiden makes one iteration, which is as accurate as igraph's
default of two on the planted graphs; `leiden,iterations=2` gives the default.
"""

import io

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.job import DIRECTED, Job, Solve


def read_table(path: str) -> pa.Table:
    """Parquet, or delimited text with comment lines and perhaps a header above the edges."""
    if path.endswith(".parquet"):
        return pq.read_table(path)
    with io.TextIOWrapper(pa.input_stream(path)) as text:
        skip, line = next((at, line) for at, line in enumerate(text) if line[0] not in "#%")
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=skip, autogenerate_column_names=line[0].isdigit()),
        pyarrow.csv.ParseOptions(delimiter=max("\t,; ", key=line.count)),
    )


def read_edges(job: Job):
    """The nodes' ids, the indices of the edges' two ends, and the weights or None."""
    with job.stage("read"):
        table = read_table(job.path)
        weights = table["weight"].to_numpy() if "weight" in table.column_names else None
    with job.stage("ids"):
        if pa.types.is_integer(table[0].type):
            ends = [table[end].to_numpy() for end in (0, 1)]
            n = max(end.max() for end in ends).item() + 1
            if n <= 4 * table.num_rows and min(end.min() for end in ends) >= 0:
                if job.planted:
                    return np.arange(n), *ends, weights
                used = np.zeros(n, bool)
                used[ends[0]] = used[ends[1]] = True
                index = np.cumsum(used, dtype=np.int32) - 1
                return np.flatnonzero(used), index[ends[0]], index[ends[1]], weights
        codes = pa.chunked_array(table[0].chunks + table[1].chunks).dictionary_encode()
        indices = np.concatenate([chunk.indices for chunk in codes.chunks])
        return codes.chunks[-1].dictionary, *np.split(indices, 2), weights


def read_matrix(job: Job, directed: bool = False, dtype=np.float32):
    from scipy import sparse

    nodes, source, target, weights = read_edges(job)
    with job.stage("build"):
        data = np.ones(len(source), dtype) if weights is None else weights.astype(dtype)
        if not job.planted:
            data[source == target] = 0
        ends = source.astype(np.int32), target.astype(np.int32)
        del source, target
        A = sparse.csr_matrix((data, ends), shape=(len(nodes), len(nodes)))
        del data, ends
        if not directed:
            A = A + A.T
        if not job.planted:
            A.eliminate_zeros()
            if weights is None:
                A.data[:] = 1
    return nodes, A


def read_simple_edges(job: Job):
    """As `read_edges`, for libraries that would keep loops and repeats."""
    if job.planted:
        return read_edges(job)
    from scipy import sparse

    nodes, A = read_matrix(job)
    with job.stage("build"):
        upper = sparse.triu(A)
        return nodes, upper.row, upper.col, None if (upper.data == 1).all() else upper.data


def twin(job: Job, method: str = "rsc") -> Solve:
    from benchmarks import by_hand

    nodes, A = read_matrix(job, directed=method in DIRECTED)
    return lambda: by_hand.solve(method, nodes, A, job)


def solving(job: Job, nodes, labels) -> Solve:
    def solve():
        with job.stage("solve"):
            return nodes, np.asarray(labels())

    return solve


def scikit_learn(job: Job) -> Solve:
    from sklearn.cluster import spectral_clustering

    nodes, A = read_matrix(job)
    options = {"eigen_solver": "lobpcg", "assign_labels": "cluster_qr", "random_state": 0}
    return solving(job, nodes, lambda: spectral_clustering(A, n_clusters=job.K, **options))


def sknetwork_louvain(job: Job) -> Solve:
    from sknetwork.clustering import Louvain

    nodes, A = read_matrix(job)
    louvain = Louvain(return_probs=False, return_aggregate=False, random_state=0)
    return solving(job, nodes, lambda: louvain.fit_predict(A))


def sknetwork_spectral(job: Job) -> Solve:
    from sknetwork.embedding import Spectral

    from benchmarks.by_hand import kmeans

    nodes, A = read_matrix(job)
    embedding = Spectral(max(job.K - 1, 2), regularization=1)
    return solving(job, nodes, lambda: kmeans(embedding.fit_transform(A), job.K).labels_)


def leiden(job: Job, iterations: int = 1) -> Solve:
    import igraph

    nodes, source, target, weights = read_simple_edges(job)
    with job.stage("build"):
        graph = igraph.Graph(len(nodes))
        graph.add_edges(np.column_stack([source, target]))  # faster than the constructor
    options = {"objective_function": "modularity", "weights": weights, "n_iterations": iterations}
    return solving(job, nodes, lambda: graph.community_leiden(**options).membership)


def plm(job: Job) -> Solve:
    import networkit

    networkit.setNumberOfThreads(job.threads)
    nodes, source, target, weights = read_simple_edges(job)
    with job.stage("build"):
        ends = tuple(end.astype(np.int64, copy=False).view(np.uint64) for end in (source, target))
        graph = networkit.Graph(len(nodes), weighted=weights is not None)
        graph.addEdges(ends if weights is None else (weights.astype(np.float64), ends))
    return solving(
        job, nodes, lambda: networkit.community.PLM(graph).run().getPartition().getVector()
    )


def libreville(job: Job) -> Solve:
    """The package sc-cluster-libreville: the fastest Leiden that pip installs."""
    import cluster_libreville

    options = {"n_iterations": 2, "threads": job.threads}
    if job.loaded:
        nodes, A = read_matrix(job)
        return solving(job, nodes, lambda: cluster_libreville.leiden(A, **options))
    nodes, *edges = read_simple_edges(job)
    return solving(job, nodes, lambda: cluster_libreville.leiden_edges(*edges, **options))


def infomap(job: Job) -> Solve:
    from infomap import Infomap

    nodes, source, target, _ = read_simple_edges(job)

    def labels():
        search = Infomap("--two-level --silent")
        search.add_links(zip(source.tolist(), target.tolist(), strict=True))
        search.run()
        modules = search.get_modules()
        return [modules.get(node, 0) for node in range(len(nodes))]

    return solving(job, nodes, labels)


PEERS = {
    "scipy": twin,
    "plm": plm,
    "sknetwork-louvain": sknetwork_louvain,
    "sknetwork-spectral": sknetwork_spectral,
    "scikit-learn": scikit_learn,
    "leiden": leiden,
    "libreville": libreville,
}
