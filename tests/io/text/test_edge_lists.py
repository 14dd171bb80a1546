"""Edge lists as people, spreadsheets and other tools write them."""

import bz2
import gzip
import io
import lzma
import os
import sys
import threading

import pyarrow as pa
import pytest

from bigcomm.errors import InputError, ParameterError, ResourceError
from bigcomm.io.limits import MAX_LINE_BYTES
from bigcomm.io.options import ReadOptions

CLEAN = "source,target\n{a},{b}\n{b},{c}\n{c},{a}\n"
FORMS = {
    "hash comments": '# a "graph", 3\n#\n# FromNodeId\tToNodeId\n{a}\t{b}\n{b}\t{c}\n{c}\t{a}\n',
    "percent comments": "% sym unweighted\n% 3 3 3\n{a} {b}\n{b} {c}\n% more\n{c} {a}\n",
    "runs of blanks": "  {a}   {b}\n{b} \t {c}\n{c}\t{a}\n",
    "runs of tabs": "{a}\t\t{b}\n{b}\t\t{c}\n{c}\t{a}\n",
    "trailing blanks": "{a} {b} \n{b} {c}  \n{c} {a}\t\n",
    "trailing tabs": "{a}\t{b}\t\n{b}\t{c}\t\n{c}\t{a}\t\n",
    "trailing commas": "source,target\n{a},{b},\n{b},{c},\n{c},{a},\n",
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "bare CR": CLEAN.replace("\n", "\r"),
    "no last break": CLEAN.rstrip(),
    "BOM": "\ufeff" + CLEAN,
    "BOM without header": "\ufeff{a},{b}\n{b},{c}\n{c},{a}\n",
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n\n \n"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", "|"),
    "title": "My network\n\n" + CLEAN,
    "title with a comma": "Edges, March 2024\n" + CLEAN,
    "padded title": "Report,\n,\n" + CLEAN,
    "year as a title": "2024\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded fields": CLEAN.replace("source,target", "Source,Target").replace(",", " , "),
    "quoted": '"source","target"\n"{a}","{b}"\n"{b}", "{c}"\n"{c}","{a}"\n',
    "index column": ",x,from,to\n0,9,{a},{b}\n1,9,{b},{c}\n2,9,{c},{a}\n",
    "id column": "id,TO,From\n7,{b},{a}\n8,{c},{b}\n9,{a},{c}\n",
    "pandas without names": ",0,1\n0,{a},{b}\n1,{b},{c}\n2,{c},{a}\n",
    "R": '"from" "to"\n"1" "{a}" "{b}"\n"2" "{b}" "{c}"\n"3" "{c}" "{a}"\n',
    "NetworkX": "{a} {b} {{}}\n{b} {c} {{'kind': 'x', 'n': 1}}\n{c} {a} {{}}\n",
    "Neo4j": ":TYPE,:START_ID(A),:END_ID(A)\nx,{a},{b}\nx,{b},{c}\nx,{c},{a}\n",
    "header repeated": "source,target\n{a},{b}\nsource,target\n{b},{c}\n{c},{a}\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ids", [(1, 20, 300), ("ann", "bob", "cy")], ids=["integers", "text"])
def test_forms_of_one_graph(read_text, form, ids):
    a, b, c = ids
    found = read_text(FORMS[form].format(a=a, b=b, c=c))
    assert (found.nodes, found.edges, found.rows) == ([a, b, c], [(a, b), (b, c), (c, a)], 3)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("sp|1,sp|2\nsp|2,sp|3\n", ("sp|1", "sp|2")),
        ("Ann Lee,p1\nBo Li,p2\n", ("Ann Lee", "p1")),
        ("Ann Lee\tp1\nBo Li\tp2\n", ("Ann Lee", "p1")),
        ("Lee, Ann;Li, Bo\nLi, Bo;Wu, Cy\n", ("Lee, Ann", "Li, Bo")),
        ("1 2\t5\n2 3\t6\n", (1, 2)),
        ("1,2,2024-01-01 10:00\n2,3,2024-01-01 11:00\n", (1, 2)),
        ("node1,node2\nnode2,node3\n", ("node1", "node2")),
        ("node1,node2\nann,bob\n", ("ann", "bob")),
        ("user,item\n1,2\n", (1, 2)),
        ("a,2\nb,3\n", ("a", "2")),
        ("a,b\nfrom,to\nto,x\n", ("a", "b")),
        ('5" disk,y\nx,y\n', ('5" disk', "y")),
        ("#a,x\nb,x\n#c,y\n", ("#a", "x")),
        ("#a,x\n#c,y\n", ("#a", "x")),
        ("from,to\n##ing,x\n## a, b\n", ("##ing", "x")),
        ("1 2\n2 3 0.5\n", (1, 2)),
        ('"a\t\tb",c\nc,d\t\t\n', ("a\t\tb", "c")),
        ("#1 2\n3 4\n#5 6\n", (3, 4)),
    ],
)
def test_the_first_edge(read_text, text, first):
    assert read_text(text).edges[0] == first


def test_an_ambiguous_first_row_is_kept_and_named(read_text):
    text = "# people\nann,bob\nbob,cy\n"
    found = read_text(text)
    assert found.edges == [("ann", "bob"), ("bob", "cy")]
    assert all(part in found.warnings[0] for part in ("line 2", "ann,bob", "header="))
    assert read_text(text, header=False).warnings == read_text("1,2\n2,3\n").warnings == []
    assert read_text("who,whom\nbob,cy\n", header=True).edges == [("bob", "cy")]
    assert read_text("# a comment\nwho whom\nbob cy\n", header=True).edges == [("bob", "cy")]


def test_a_leading_hashtag_is_never_dropped_quietly(read_text):
    assert "#tag,user" in read_text("#tag,user\nann,bob\n").warnings[0]
    assert len(read_text("#tag,user\nann,bob\n", header=False).edges) == 2


@pytest.mark.parametrize(
    "text",
    [
        "from,to,kind,weight\n1,2,x,1.5\n",
        "from;to;Weight\n1;2;1,5\n",
        "from\tto\tweight\n1\t2\t1,5\n",
        "weight,a,b\n15e-1,1,2\n",
        "# source target weight\n1 2 1.5\n",
        "1 2 {'weight': 1.5, 'kind': 'x'}\n",
        "1 2 {'weight': 1.5}\n",
        "% sym posweighted\n1 2 1.5 1234567\n",
    ],
)
def test_weights_that_the_file_names(read_text, text):
    assert read_text(text).edges == [(1, 2, 1.5)]
    assert read_text(text, weight=False).edges == [(1, 2)]


def test_an_unnamed_further_column_is_left_out(read_text):
    found = read_text("1,2,5\n")
    assert found.edges == [(1, 2)]
    assert "weight=2" in found.warnings[0]
    assert read_text("1,2,5\n", weight=2).edges == read_text("1;2;5,0\n", weight=True).edges
    assert read_text("1,2,5\n", weight=2).edges == [(1, 2, 5)]


def test_chosen_columns(read_text):
    text = "x,who,whom,n\nq,ann,bob,2\n"
    assert read_text(text, columns=("whom", "WHO"), weight="n").edges == [("bob", "ann", 2)]
    assert read_text(text, columns=(1, 2)).edges == [("ann", "bob")]
    with pytest.raises(InputError, match=r"no column 'z'.*'who'"):
        read_text(text, columns=("z", "who"))


def test_konect_bipartite_sides_stay_apart(read_text):
    found = read_text("% bip unweighted\n1 1\n2 1\n")
    assert found.edges == [("left:1", "right:1"), ("left:2", "right:1")]


@pytest.mark.parametrize("weight", ["nan", "inf", "-1", "", "heavy", '"1,500"'])
def test_bad_weights_name_the_line(read_text, weight):
    with pytest.raises(InputError, match=r"edges.csv, line 5.*weight=False"):
        read_text(f"source,target,weight\n1,2,1\n\n# note\n2,3,{weight}\n")


def test_zero_weight_is_no_edge(read_text):
    found = read_text("source,target,weight\n1,2,1\n3,4,0\n,,\n")
    assert (found.nodes, found.edges, found.missing) == ([1, 2, 3, 4], [(1, 2, 1)], 2)


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_archives(read_text, ending):
    compress, name = COMPRESSORS[ending], f"edges.csv.{ending}"
    assert read_text(compress(b"a,b\n1,2\n") + compress(b"2,3\n"), name).edges == [(1, 2), (2, 3)]
    archive = compress("".join(f"{i},{i * i}\n" for i in range(20_000)).encode())
    with pytest.raises(InputError, match=rf"{name}.*cut short"):
        read_text(archive[:-40], name)


@pytest.mark.parametrize("name", ["edges.csv", "edges.csv.gz"])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize(
    ("row", "remedy"),
    [
        (b"7", "too few fields"),
        (b"7,8,9", "more fields"),
        (b'7,"8', "quote"),
        (b'"7,8\n9,"x"', "quote"),
        (b"7,caf\xe9", "encoding="),
    ],
)
def test_bad_rows_name_the_line(read_text, small_blocks, name, ending, row, remedy):
    data = ending.join([b"source,target", *[b"10,200"] * 2500, row, b"1,2", b""])
    with pytest.raises(InputError, match=rf"{name}, line 2502: .*{remedy}"):
        read_text(gzip.compress(data) if name.endswith("gz") else data, name)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,weight\n1,2\n", "one column beside the weight"),
        ("1 2\n2 3 4\n3 4 5 6\n4 5\n", "line 2.*more fields"),
        ("ann bob\nNew York bob\ncy ann\n", "line 2.*more fields"),
        ("1:2\n2:3\n", "line 1.*delimiter="),
    ],
)
def test_files_that_are_no_edge_lists(read_text, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text)


def test_a_title_that_could_be_an_edge_is_named(read_text):
    assert "line 1: 'a,b' is read as a title" in read_text("a,b\nsource,target\nc,d\n").warnings[0]


def test_a_first_row_with_one_field_is_no_title(read_text):
    with pytest.raises(InputError, match=r"line 1.*too few"):
        read_text("7\n1,2\n2,3\n")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "cp1252"])
def test_encodings(read_text, encoding):
    data = "from,to\nZoë,René\n".encode(encoding)
    assert read_text(data, encoding=encoding).edges == [("Zoë", "René")]
    with pytest.raises(InputError, match="encoding="):
        read_text(data)


@pytest.mark.parametrize("before", [0, 20_000])
@pytest.mark.parametrize("name", ["edges.csv", "edges.csv.gz"])
def test_a_line_above_the_limit(read_text, before, name):
    data = b"1,2\n" * before + b"x" * 4 * MAX_LINE_BYTES
    with pytest.raises(ResourceError, match=rf"line {before + 1} .*4,194,304 bytes"):
        read_text(gzip.compress(data, 1) if name.endswith("gz") else data, name)


def test_a_long_line_within_the_limit(read_text):
    long = "x" * (MAX_LINE_BYTES - 10)
    assert read_text(f"from,to\na,b\n{long},a\nb,{long}\n").nodes == ["a", "b", long]


def test_standard_input(read, monkeypatch):
    data = b"from to\n" + b"1 2\n" * 9000 + b"2 3"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    found = read("-")
    assert (found.nodes, found.rows) == ([1, 2, 3], 9001)


def test_a_named_pipe(read, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=("1 2\n2 3\n",)).start()
    assert read(tmp_path / "pipe").edges == [(1, 2), (2, 3)]


@pytest.mark.parametrize("text", ["", "\n", "# nothing\n", "source,target", "source,target\n"])
def test_files_without_rows(read_text, text):
    found = read_text(text)
    assert (found.nodes, found.rows) == ([], 0)


@pytest.mark.parametrize(
    "options",
    [
        {"columns": "ab"},
        {"columns": (0, 0)},
        {"columns": (0, 1, 2)},
        {"columns": (-1, 0)},
        {"weight": 1.5},
        {"weight": 1.0},
        {"header": 0},
        {"directed": "no"},
        {"delimiter": ", "},
        {"bipartite": 1},
        {"count_repeats": True, "weight": "n"},
        {"filesystem": "s3"},
        {"encoding": "rot13"},
    ],
    ids=str,
)
def test_impossible_options(options):
    with pytest.raises(ParameterError, match=next(iter(options))):
        ReadOptions(**options)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", ["0", "007", "-5", "+5", "1e3", "9" * 18, "9" * 19, "9" * 20, "x"])
def test_one_odd_id_among_integers_keeps_its_spelling(read_text, small_blocks, odd, ending):
    rows = [(str(10 * at), "17", str(at + 1)) for at in range(300)]
    rows[200] = (odd, "17", "3")
    text = ending.join(map(",".join, [("target", "time", "source"), *rows]))
    found = read_text(text)
    assert sorted((str(a), str(b)) for a, b in found.edges) == sorted((c, a) for a, _, c in rows)
    assert pa.types.is_integer(found.type) == (odd in ("0", "-5", "9" * 18))


def test_blanks_before_every_comma_are_padding(read_text):
    assert read_text("262 ,0\n284  ,67 \n110  ,72").edges == [(110, 72), (262, 0), (284, 67)]
