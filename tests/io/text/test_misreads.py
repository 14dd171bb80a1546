"""Text that could pass for another graph is read rightly, or refused with the remedy."""

import gzip

import pyarrow as pa
import pytest

from bigcomm.errors import InputError

SQUARE = [(1, 2), (2, 3), (3, 1), (3, 4)]
WORDS = [("x", "y"), ("y", "z")]


@pytest.mark.parametrize("mark", [", ", ",\t", "; ", " | ", "\x01"])
def test_a_blank_after_the_delimiter_is_padding(read_text, mark):
    found = read_text("".join(f"{a}{mark}{b}\n" for a, b in SQUARE))
    assert (found.nodes, found.edges, found.warnings) == ([1, 2, 3, 4], SQUARE, [])


@pytest.mark.parametrize("mark", "\t\x01,;|")
@pytest.mark.parametrize("note", ["study 2019", "2024-01-01 10:00:00"])
def test_a_blank_inside_a_field_parts_nothing(read_text, mark, note):
    text = "".join(mark.join([a, b, note, "0.5\n"]) for a, b in (("11", "12"), ("12", "13")))
    assert read_text(text, weight=3).edges == [(11, 12, 0.5), (12, 13, 0.5)]


@pytest.mark.parametrize(("mark", "given"), [("::", "::"), ("§", "§"), ("\x02", "\\x02")])
def test_any_delimiter_can_be_named(read_text, small_blocks, mark, given):
    text = "".join(f"{at}{mark}10{mark}5\n" for at in range(900))
    assert read_text(text, delimiter=given, weight=2).edges == [(at, 10, 5) for at in range(900)]
    assert read_text(f'"a{mark}b"{mark}c\n', delimiter=given).edges == [(f"a{mark}b", "c")]
    with pytest.raises(InputError, match="delimiter="):
        read_text(text)
    with pytest.raises(InputError, match=r"holds times.*delimiter="):
        read_text(text.replace("\n", f"{mark}2024-01-01 10:00\n"))


def test_a_bare_backslash_n_is_a_null(read_text):
    found = read_text("1\t2\n\\N\t3\n2\t\\N\n")
    assert (found.nodes, found.edges, found.missing, found.warnings) == ([1, 2, 3], [(1, 2)], 2, [])
    assert read_text('from,to\n"\\N",a\n\\N,b\n"",c\n').edges == [("\\N", "a")]


@pytest.mark.parametrize("name", ["edges.csv", "edges.csv.gz"])
@pytest.mark.parametrize("row", ["NaN,5", "5,n/a", "#DIV/0!,5", "1e+05,5", "Total,900"])
@pytest.mark.parametrize("before", [0, 700])
@pytest.mark.parametrize("header", ["source,target", "# made today"])
def test_the_first_stray_among_integers_is_named(
    read_text, small_blocks, name, row, before, header
):
    data = "\n".join([header, *["1,2"] * before, row, *["3,4"] * 600, "x,1"]).encode()
    warning = read_text(gzip.compress(data) if name.endswith("gz") else data, name).warnings[-1]
    stray = next(cell for cell in row.split(",") if not cell.isdecimal())
    assert f"{name}, line {before + 2}: the id {stray!r} stands among integers" in warning


@pytest.mark.parametrize("text", ["from,to\n007,7\n7,8\n", "from,to\n1,apple\n2,pear\n,plum\n"])
def test_text_ids_that_are_meant_are_no_strays(read_text, text):
    found = read_text(text)
    assert (found.type, found.warnings) == (pa.large_string(), [])


@pytest.mark.parametrize(
    "text",
    [
        "0,1\nx,y\ny,z\n",
        '"","V1","V2"\n"1","x","y"\n"2","y","z"\n',
        '"V1" "V2"\n"1" "x" "y"\n"2" "y" "z"\n',
        "V1,V2\nx,y\ny,z\n",
        ",who,whom\n17,x,y\n4,y,z\n",
        "from_url,to_url\nx,y\ny,z\n",
        "FromPage,ToPage\nx,y\ny,z\n",
        "user_id,movie_id\nx,y\ny,z\n",
        "subject\tpredicate\tobject\nx\teats\ty\ny\teats\tz\n",
        "match_weight,match_probability,id_l,id_r\n3.5,0.9,x,y\n-1.2,0.3,y,z\n",
    ],
)
def test_headers_above_text_ids(read_text, text):
    assert read_text(text).edges == WORDS


@pytest.mark.parametrize("text", ["0,1\n1,2\n", "0,1\n1,x\n", "V1,V2\nV2,V3\n"])
def test_ids_that_look_like_such_headers(read_text, text):
    assert read_text(text).rows == 2


NUMBERED = "".join(f"{at},{at * 7 % 11},{at * 5 % 13}\n" for at in range(1, 13))


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("cat\teats\tmouse\nmouse\teats\tcorn\n", (0, 2), ("cat", "mouse")),
        ("1 pp 2\n2 pp 3\n", (0, 2), (1, 2)),
        ("LINK,A,B\n0,11,12\n1,12,13\n", ("A", "B"), (11, 12)),
        ("edge_id,user_id,pal_id\n7,1,2\n", (1, 2), (1, 2)),
        ("p,score,one,other\n0.9,3.5,1,2\n", (2, 3), (1, 2)),
        ("2024-01-01,1,2\n2024-01-02,2,3\n", (1, 2), (1, 2)),
        (NUMBERED, (1, 2), (0, 3)),
    ],
)
def test_doubtful_columns_are_shown_and_not_guessed(read_text, text, columns, first):
    with pytest.raises(InputError, match="columns=") as refusal:
        read_text(text)
    assert text.replace(",", " ").split()[1] in str(refusal.value).partition("\n")[2]
    assert read_text(text, columns=columns).edges[0] == first


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("ann bob friend\nbob cy foe\n", ("ann", "bob")),
        ("1,2,5\n2,3,1\n3,1,2\n", (1, 2)),
        ("0 1 1\n0 2 1\n0 3 1\n0 4 1\n", (0, 1)),
        ("user,item,rating,time\nann,5,3,100\n", ("ann", "5")),
        ("caller,callee,start_time,end_time\n1,2,100,200\n", (1, 2)),
        ("0704.0001 0704.0002\n", ("0704.0001", "0704.0002")),
    ],
)
def test_the_first_two_columns_where_nothing_speaks_against_them(read_text, text, first):
    assert read_text(text).edges[0] == first


@pytest.mark.parametrize(
    "text",
    [
        "0,1,1\n1,0,0\n1,0,0\n",
        "0 2 5\n3 0 7\n4 6 0\n",
        "1,0.5,0.25\n0.5,1,0.75\n0.25,0.75,1\n",
        ",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0\n",
        ",a,b\na,0,1\nb,1,0\n",
        ",0,1,2\n0,0,1,1\n1,1,0,0\n2,1,0,0\n",
        ",1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0\n",
        "a,b,c\n0,1,1\n1,0,0\n1,0,0\n",
        "user,m1,m2,m3,m4\nann,0,5,0,0\nbob,3,0,0,0\ncy,0,0,1,0\n",
        "".join("0," * at + "1" + ",0" * (149 - at) + "\n" for at in reversed(range(150))),
    ],
    ids=lambda text: text[:20],
)
def test_an_adjacency_matrix_is_no_edge_list(read_text, text):
    with pytest.raises(InputError, match="adjacency matrix"):
        read_text(text)


@pytest.mark.parametrize("weight", [2, True])
def test_naming_the_weight_settles_three_columns(read_text, weight):
    assert read_text("1,2,3\n2,3,1\n3,1,2\n", weight=weight).edges[0] == (1, 2, 3)
    assert read_text("1,apple,5\n", weight=weight).edges == [("1", "apple", 5)]


@pytest.mark.parametrize("name", ["value", "Count", "weights"])
def test_other_names_of_the_weight(read_text, name):
    found = read_text(f"source,target,{name}\n1,2,3\n")
    assert (found.edges, found.warnings) == ([(1, 2, 3)], [])


def test_a_value_that_is_no_number_is_no_weight(read_text):
    assert read_text("source,target,value\n1,2,high\n").edges == [(1, 2)]


@pytest.mark.parametrize(("cell", "cause"), [("-", "not a number"), ("3.100", "between thousands")])
def test_counts_as_a_spreadsheet_shows_them(read_text, cell, cause):
    with pytest.raises(InputError, match=cause):
        read_text(f"source;target;count\n1;2;950\n2;3;{cell}\n")
    assert read_text("from;to;count\n1;2;3\n2;3;3.125\n").edges == [(1, 2, 3), (2, 3, 3.125)]


def test_a_numeric_column_that_is_left_out_is_named(read_text):
    (warning,) = read_text("source,target,time,score\n1,2,9,3\n").warnings
    assert "weight='score'" in warning and "negative" not in warning
    for weight in ("", ",weight"):
        text = f"source,target,sign{weight}\n1,2,1{weight and ',1'}\n2,3,-1{weight and ',1'}\n"
        assert "'sign' is left out. It has negative values" in read_text(text).warnings[0]
        assert read_text(text, weight="weight" if weight else False).warnings == []
    assert read_text("id,source,target,created_at,kind\n7,1,2,100,x\n").warnings == []


@pytest.mark.parametrize("kind", ["signed", "dynamic"])
def test_konect_edges_that_are_none(read_text, kind):
    text = f"% asym {kind}\n1 2 +1\n2 3 -1\n"
    with pytest.raises(InputError, match=f"KONECT's {kind} format.*weight=False"):
        read_text(text)
    assert read_text(text, weight=False).rows == 2


def test_weights_that_are_all_zero(read_text):
    with pytest.raises(InputError, match="all the weights are zero"):
        read_text("source,target,weight\n1,2,0\n2,3,0.0\n")
