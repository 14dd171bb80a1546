"""The page as its reader meets it, in headless Chromium."""

import shutil
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

import bigcomm
from benchmarks.browser import chromium

pytestmark = pytest.mark.filterwarnings("ignore::bigcomm.BigcommWarning")
MESSAGES = Path(__file__).parents[2] / "data" / "messages.csv"
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a description's page. It must not raise, complain or ask for anything."""
    path, events, contexts = tmp_path / "page.html", [], []

    def open_page(description, width=1280, title=None, **options):
        description.write(path, title=title)
        assert path.stat().st_size < 5_000_000
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        for kind in ("pageerror", "console", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert events == []


@pytest.fixture(scope="module")
def company():
    return bigcomm.describe(bigcomm.detect(MESSAGES, 18), MESSAGES)


def column(page, number):
    return page.locator(f"#communities td:nth-child({number})").all_inner_texts()


def look_up(page, text):
    page.fill("#search", text)
    first = page.locator("#matches .row").first
    expect(first).to_contain_text(text, ignore_case=True)
    return first


def test_it_opens_with_what_was_found(open_page, company):
    page = open_page(company)
    inner, across = company.communities["inner_weight"], company.links["weight"]
    share = np.sum(inner) / (np.sum(inner) + np.sum(across))
    expect(page).to_have_title("Communities in messages.csv")
    for words in (f"{len(company.nodes)} nodes", "18 communities", f"{share:.0%} stays inside"):
        expect(page.locator("#summary")).to_contain_text(words)
    assert "modularity" not in page.inner_text("header").lower()
    assert page.locator("#trust.good").count() == 1
    assert page.locator("#warnings, #changes, #left-out, #level:visible").count() == 0
    assert str(MESSAGES.parent) not in page.content()


@pytest.mark.parametrize("width", [1280, 360])
def test_the_map_has_a_disc_for_each_and_all_fits_the_window(open_page, company, width):
    page = open_page(company, width)
    boxes = [each.bounding_box() for each in page.locator("#map circle").all()]
    radii = page.locator("#map circle").evaluate_all("all => all.map(c => c.r.baseVal.value)")
    areas = np.square(radii) / sorted(company.communities["size"].to_pylist(), reverse=True)
    assert areas == pytest.approx(areas[0], rel=1e-4)
    centres = np.array([[b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes])
    for a, b in combinations(range(18), 2):
        assert np.linalg.norm(centres[a] - centres[b]) > radii[a] + radii[b]
    assert page.locator("#map path:visible").count() >= 18
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator("#map g").nth(3).click()
    expect(page.locator("#detail h2 .badge")).to_have_text(column(page, 1)[3])
    expect(page.locator("#detail h2")).to_be_in_viewport()


def test_the_table_sorts_and_shows_the_chosen_community(open_page, company):
    page, rows = open_page(company), company.communities.to_pylist()
    sizes = sorted(row["size"] for row in rows)
    assert list(map(int, column(page, 3))) == sizes[::-1]
    page.click("th[data-column=size]")
    assert list(map(int, column(page, 3))) == sizes
    page.click("th[data-column=number]")
    assert column(page, 2) == [", ".join(row["key_members"][:3]) + ",\xa0…" for row in rows]

    page.locator("#communities tbody tr").nth(2).click()
    page.click("#members .more")
    members, nodes = page.locator("#members .name").all_inner_texts(), company.nodes.to_pylist()
    assert members[:5] == rows[2]["key_members"]
    assert sorted(members) == [node["node"] for node in nodes if node["community"] == 2]
    links = [link for link in company.links.to_pylist() if 2 in (link["source"], link["target"])]
    weights = {link["source"] + link["target"] - 2: link["weight"] for link in links}
    shown = [row.split("\n") for row in page.locator("#neighbours .row").all_inner_texts()]
    assert [weights[int(row[0])] for row in shown] == sorted(weights.values(), reverse=True)[:8]
    assert all(weights[int(row[0])] == float(row[-1]) for row in shown)

    page.locator("#neighbours .row").first.click()
    expect(page.locator("#detail h2 .badge")).to_have_text(shown[0][0])
    page.go_back()
    expect(page.locator("#detail h2 .badge")).to_have_text("2")


def test_the_search_finds_a_nodes_community(open_page, company):
    page, node = open_page(company), company.nodes.to_pylist()[200]
    look_up(page, node["node"].upper()[2:])
    page.fill("#search", node["node"])
    page.press("#search", "Enter")
    expect(page.locator("#found")).to_contain_text(
        f"{node['node']} is in community {node['community']}."
    )
    page.fill("#search", "nobody")
    expect(page.locator("#matches")).to_have_text("No node on this page matches.")


def test_levels_lead_down_and_up(open_page):
    node = np.arange(48)
    levels = {"level_0": node // 24, "level_1": node // 6 + 10}
    table = pa.table({"node": node, "community": node // 24, **levels})
    page = open_page(bigcomm.describe(table, nx.ring_of_cliques(8, 6)))
    page.locator("#communities tbody tr").nth(1).click()
    assert page.locator("#children .badge").all_inner_texts() == ["14", "15", "16", "17"]
    page.locator("#children .row").nth(1).click()
    assert sorted(map(int, page.locator("#members .name").all_inner_texts())) == [*range(30, 36)]
    assert page.locator("#map circle").count() == 8 and page.input_value("#level") == "1"
    page.select_option("#level", "0")
    expect(page.locator("#detail h2 .badge")).to_have_text("1")


def test_it_shows_what_changed(open_page, tmp_path):
    graph = nx.disjoint_union_all([nx.complete_graph(10)] * 4)
    before = pa.table({"node": range(40), "community": [0] * 20 + [1] * 6 + [2] * 4 + [3] * 10})
    bigcomm.detect(graph, previous=before, warm_start=False).write(tmp_path / "result.parquet")
    page = open_page(bigcomm.describe(tmp_path / "result.parquet", graph))
    assert page.locator("#changes li").all_inner_texts() == [
        "14 nodes of 40 changed community (35%).",
        "Community 0 split into 0 and 4.",
        "Communities 1 and 2 merged into 1.",
        "New: community 4.",
        "Gone: community 2.",
    ]
    page.locator("#changes a").last.click()
    expect(page.locator("#detail h2 .badge")).to_have_text("4")


def test_noise_and_warnings_are_told(open_page):
    graph = nx.gnm_random_graph(300, 3000, seed=0)
    result = bigcomm.detect(graph, 3, method="rsc", nodes=[999])
    graph.remove_edge(*next(iter(graph.edges)))
    page = open_page(bigcomm.describe(result, graph))
    expect(page.locator("#trust.bad")).to_contain_text("Do not rely")
    expect(page.locator("#warnings")).to_contain_text("found on 3,000 edges")
    expect(page.locator("#summary")).to_contain_text("1 node is in no community")
    expect(look_up(page, "999")).to_contain_text("in no community")


def test_edited_labels_get_a_verdict_of_their_own(open_page, tmp_path):
    bigcomm.detect(MESSAGES, 5).write(tmp_path / "result.parquet")
    table = pq.read_table(tmp_path / "result.parquet")
    edited = table.set_column(1, "community", [np.arange(len(table)) % 5])
    expect(open_page(bigcomm.describe(edited, MESSAGES)).locator("#trust.bad")).to_be_visible()


def test_the_sides_of_a_bipartite_graph_are_kept_apart(open_page):
    pairs = [(user, item) for user in range(8) for item in range(6) if user % 2 == item % 2]
    edges = pa.table(dict(zip(["user", "item"], zip(*pairs, strict=True), strict=True)))
    page = open_page(bigcomm.describe(bigcomm.detect(edges, bipartite=True), edges))
    expect(page.locator("#summary")).to_contain_text("8 of the kind “user” and 6 of the kind")
    expect(page.locator("#members h3")).to_contain_text(["Members: user", "Members: item"])
    look_up(page, "3")
    assert sorted(page.locator("#matches .tag").all_inner_texts()) == ["item", "user"]


@pytest.mark.parametrize("scripts", [True, False])
def test_ids_are_text_and_never_markup(open_page, scripts):
    names = [
        "</script><u>a",
        "<!--<script>",
        "<u>{{ 7 * 7 }}&amp;",
        "'\"><u>",
        "e\x1b\0",
        "é" * 900,
    ]
    edges = pa.table({"<u>from": names, "to": names[1:] + names[:1]})
    table = pa.table({"node": names, "community": [0, 0, 0, 1, 1, 1]})
    page = open_page(bigcomm.describe(table, edges), 360, names[0], java_script_enabled=scripts)
    assert page.inner_text("h1") == names[0] and page.locator("u").count() == 0
    shown = page.locator("td bdi").all_text_contents()
    assert sorted(shown) == sorted([*names[:4], "e\\x1b\\x00", "é" * 200 + "…"])
    if scripts:
        look_up(page, names[2]).click()
        assert page.inner_text("#found bdi") == names[2] and page.locator("u").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def triangles(ids):
    node = np.arange(len(ids))
    ends = np.r_[node, node[::3]], np.r_[node // 3 * 3 + (node + 1) % 3, np.roll(node[::3], 1)]
    edges = pa.table({"source": ids.take(ends[0]), "target": ids.take(ends[1])})
    return bigcomm.describe(pa.table({"node": ids, "community": node // 3}), edges)


def test_100_000_communities_fit_and_every_node_is_found(open_page):
    page = open_page(triangles(pa.array(np.arange(300_000) * 7 - 5)))
    expect(page.locator("#left-out")).to_contain_text("6,000 largest of the 100,000 communities")
    expect(page.locator("#left-out")).to_contain_text("The search covers every node")
    expect(look_up(page, str(299_999 * 7 - 5))).to_contain_text("in community 99999 (not listed)")
    assert page.locator("#matches .row").count() == 1
    page.click("#table-foot button")
    assert len(column(page, 1)) == 230


def test_long_ids_are_left_out_until_the_page_fits(open_page):
    rng = np.random.default_rng(0)
    ids = pa.array([rng.bytes(90).hex() for _ in range(45_000)])
    page = open_page(triangles(ids))
    expect(page.locator("#left-out")).to_contain_text("The search covers only those")
    look_up(page, ids[0].as_py())
    expect(page.locator("#matches")).to_contain_text("of the 45,000 nodes")
