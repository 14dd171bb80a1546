"""Ids stay exact in value and kind, however they are stored and shared among coders."""

import tracemalloc
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bigcomm.errors import InputError
from bigcomm.io.edges import Batch
from bigcomm.io.ids.coding import Coder, merge_vocabularies


def table(source, target, kind=None):
    return pa.table({"source": pa.array(source, kind), "target": pa.array(target, kind)})


@pytest.fixture
def read_parquet(read, tmp_path):
    def read_parquet(edges, **options):
        pq.write_table(edges, tmp_path / "edges.parquet")
        return read(tmp_path / "edges.parquet", **options)

    return read_parquet


def test_large_integers_beside_a_null(read_parquet):
    a, b, c = 2**60 + 1, 2**60 + 2, 2**60 + 3
    found = read_parquet(table([a, b, c], [b, c, None]))
    assert (found.nodes, found.edges) == ([a, b, c], [(a, b), (b, c)])
    assert (found.rows, found.missing) == (3, 1)


@pytest.mark.parametrize(
    ("ids", "kind"),
    [
        ([5, 2**63, 2**64 - 1], pa.uint64()),
        ([-(2**63), -1, 2**63 - 1], pa.int64()),
        ([10**18, 10**18 + 1, 10**18 + 2], pa.int64()),
        ([0, 10**8, 2 * 10**9], pa.int64()),
    ],
)
def test_extreme_integers_take_memory_by_the_node(read_parquet, ids, kind):
    edges = table(ids, ids[1:] + ids[:1], kind)
    read_parquet(edges)
    tracemalloc.start()
    found = read_parquet(edges)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.nodes, found.type) == (ids, kind)
    assert found.edges == sorted(zip(ids, ids[1:] + ids[:1], strict=True))
    assert peak < 2e6


def test_negative_ids_and_huge_ones_are_not_confused(read):
    edges = pa.table({"a": pa.array([-1]), "b": pa.array([2**64 - 1], pa.uint64())})
    with pytest.raises(InputError, match="store them as text"):
        read(edges)
    assert read(edges.set_column(1, "b", pa.array([7], pa.uint64()))).nodes == [-1, 7]


def test_whole_floats_become_integers(read):
    found = read(table([1.0, 2.0**53 - 1, None, np.nan], [2.0, 1.0, 3.0, 1.0]))
    assert (found.nodes, found.type, found.missing) == ([1, 2, 3, 2**53 - 1], pa.int64(), 2)


@pytest.mark.parametrize(
    ("value", "kind"), [(1.5, "f8"), (2.0**53, "f8"), (np.inf, "f8"), (2.0**24, "f4")]
)
def test_other_floats_are_refused(read, value, kind):
    with pytest.raises(InputError, match=r"row 2.*integers or text"):
        read(table(np.array([1, value], kind), np.array([2, 3], kind)))


def test_decimals(read):
    ids = [Decimal(2**60 + 1), Decimal(2)]
    assert read(table(ids, ids[::-1], pa.decimal128(38, 0))).nodes == [2, 2**60 + 1]
    with pytest.raises(InputError, match="whole numbers"):
        read(table([Decimal("1.5")], [Decimal("2.0")]))


def test_spellings_are_kept(read_text):
    found = read_text("007,7\n0x10,16\n1e3,1000\n")
    assert found.nodes == ["007", "0x10", "1000", "16", "1e3", "7"]


@pytest.mark.parametrize("odd", ["+1", "-0", "00", "1.0", "-", "٣", str(2**63), str(-(2**63) - 1)])
def test_only_plain_integers_are_integers(read_text, odd):
    assert read_text(f"1,2\n2,{odd}\n").nodes == sorted(["1", "2", odd])


def test_plain_integers_of_every_length(read_text):
    ids = [0, 2**63 - 1, -(2**63)] + [
        s * (10**n - d) for n in range(1, 19) for s in (1, -1) for d in (0, 3)
    ]
    assert read_text("".join(f"0,{value}\n" for value in ids)).nodes == sorted(ids)


def test_words_for_null_are_nodes(read_text):
    found = read_text("NA,null\nnan,x\ny,\n")
    assert found.nodes == ["NA", "nan", "null", "x", "y"]
    assert (found.edges, found.missing) == ([("NA", "null"), ("nan", "x")], 1)


def test_text_after_a_million_numeric_rows(read_text):
    found = read_text("1000,2\n2,3000\n" * 500_000 + "x,2\n")
    assert found.nodes == ["1000", "2", "3000", "x"]
    assert set(found.edges) == {("1000", "2"), ("2", "3000"), ("x", "2")}


def test_marks_commas_and_other_scripts_in_ids(read_text):
    found = read_text('x#1,y\n"a,b",y\nZoë,北京\n')
    assert found.edges == [("Zoë", "北京"), ("a,b", "y"), ("x#1", "y")]


@pytest.mark.parametrize("first", ["a,b", "1,2"])
def test_a_hashtag_under_a_header_is_an_edge(read_text, first):
    found = read_text(f"source,target\n{first}\n#tag,user\n# a remark, with a comma\n#end\n")
    assert found.edges == [("#tag", "user"), tuple(first.split(","))]


TEXT_TYPES = [
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.dictionary(pa.int8(), pa.string()),
]


@pytest.mark.parametrize("kind", TEXT_TYPES, ids=str)
def test_text_types(read, read_parquet, kind):
    edges = table(["b", "a long name, not inlined", None, ""], ["2", "b", "c", "b"], kind)
    for found in (read(edges), read_parquet(edges)):
        assert found.nodes == ["2", "a long name, not inlined", "b", "c"]
        assert (found.edges, found.missing) == ([("a long name, not inlined", "b"), ("b", "2")], 2)


@pytest.mark.parametrize("kind", [pa.binary(), pa.binary_view(), pa.binary(16), pa.uuid()], ids=str)
def test_binary_types(read, read_parquet, kind):
    a, b, c = (bytes([value]) * 16 for value in (0, 10, 255))
    edges = table([c, a, None], [a, b, b], kind)
    if kind == pa.uuid():
        a, b, c = (uuid.UUID(bytes=value) for value in (a, b, c))
    for found in (read(edges), read_parquet(edges)):
        assert (found.nodes, found.edges) == ([a, b, c], [(a, b), (c, a)])


def test_unused_dictionary_values_are_not_nodes(read):
    column = pa.DictionaryArray.from_arrays([0, 2], ["a", "unused", "b"])
    assert read(pa.table({"source": column, "target": column[::-1]})).nodes == ["a", "b"]


def test_typed_digits_stay_text(read):
    assert read(table(["10"], ["9"])).nodes == ["10", "9"]


@pytest.mark.slow
def test_more_than_two_gigabytes_of_id_text():
    coder, count, padding = Coder(), 2200, "x" * 1_000_000
    for start in range(0, count, 100):
        ids = pa.array([f"{i:04}{padding}" for i in range(start, start + 100)], pa.large_string())
        last = coder.encode(Batch(ids, ids))
    nodes, (lookup,) = merge_vocabularies([coder.finish()])
    assert (len(nodes), nodes[count - 1].as_py()) == (count, f"2199{padding}")
    assert lookup[last.source].tolist() == list(range(2100, 2200))


def test_further_nodes(read):
    assert read(table([1], [2]), nodes=range(4)).nodes == [0, 1, 2, 3]
    assert read(table([1], [2]), nodes=["2", "9"]).nodes == [1, 2, 9]
    assert read(table([1], [2]), nodes={"x"}).nodes == ["1", "2", "x"]
    assert read(table(["a"], ["1"]), nodes=np.array([1, 5])).nodes == ["1", "5", "a"]
    assert read(table([1], [2]), nodes=[]).nodes == [1, 2]
    with pytest.raises(InputError, match="collection of ids"):
        read(table([1], [2]), nodes="abc")


@pytest.mark.parametrize("seed", range(6))
def test_codes_against_sorted_sets(seed):
    """Small, then large integers, then text: each coder passes through its three ways."""
    rng = np.random.default_rng(seed)
    stages = [
        [str(i) for i in rng.integers(0, 3000, 2000)],
        [str(i) for i in rng.integers(-(2**62), 2**62, 20_000)],
        [
            "".join("a\0é"[at] for at in rng.integers(3, size=rng.integers(1, 30)))
            for _ in range(6000)
        ],
    ][: seed % 3 + 1]
    coders, done, pool = [Coder() for _ in range(seed + 1)], [], []
    for stage in stages:
        pool += stage
        for _ in range(4):
            ends = [[pool[i] for i in rng.integers(len(pool), size=4000)] for _ in range(2)]
            who = rng.integers(len(coders))
            columns = [pa.array(end, pa.large_string()) for end in ends]
            done.append((who, ends, coders[who].encode(Batch(*columns, spelled=True))))
    nodes, lookups = merge_vocabularies([coder.finish() for coder in coders])
    kind, nodes = (str if len(stages) == 3 else int), nodes.to_pylist()
    assert nodes == sorted({kind(each) for _, ends, _ in done for end in ends for each in end})
    for who, ends, coded in done:
        for end, codes in zip(ends, coded[:2], strict=True):
            positions = lookups[who][codes] if len(lookups[who]) else codes
            assert [nodes[at] for at in positions] == list(map(kind, end))
