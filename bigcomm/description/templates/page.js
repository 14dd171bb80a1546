// The map, the table, the search and the chosen community. Ids only ever become text nodes.
const data = JSON.parse(document.getElementById("data").textContent);
const { nodes } = data;
const PALETTE = [
  "#7fb2ee", "#f6b26b", "#86d0a4", "#f2949a", "#b9a4ec", "#efd56f",
  "#74cfd6", "#eea5d2", "#b7d377", "#d2ab8c", "#9fb0cf", "#f8c4ae",
];
const TRAFFIC = data.weighted ? "link weight" : "links";
const TABLE_ROWS = 30, MATCHES = 8;

const levels = [];
for (const [depth, columns] of data.levels.entries()) levels.push(readLevel(columns, depth, levels.at(-1)));
const state = { level: null, chosen: null, column: "size", falling: true, rows: TABLE_ROWS };
let drawn = null; // the map on show

function readLevel(columns, depth, above) {
  const level = { depth, total: columns.total, nodeCommunity: columns.nodeCommunity, nodeInner: columns.nodeInner };
  level.all = columns.number.map((number, rank) => ({
    level, number, rank,
    size: columns.size[rank],
    outer: columns.outer[rank],
    inside: (2 * columns.inner[rank]) / (2 * columns.inner[rank] + columns.outer[rank] || 1),
    key: columns.key[rank],
    name: nodes.id[columns.key[rank][0]],
    linked: columns.linked[rank],
    links: columns.links[rank],
    parent: above?.all[columns.parent[rank]],
    children: [],
  }));
  for (const community of level.all) {
    community.parent?.children.push(community);
    // Families share a colour from the first level that has enough of them to tell much.
    community.family = above?.total >= 4 && (community.parent?.family || community.parent);
    community.colour = PALETTE[(community.family || community).rank % PALETTE.length];
  }
  level.byNumber = new Map(level.all.map((community) => [community.number, community]));
  return level;
}

// Small parts

const byId = (id) => document.getElementById(id);
const numberFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" });
const figure = (value) => (value >= 1e12 || (value > 0 && value < 1e-4) ? value.toExponential(2) : numberFormat.format(value));
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`);
const counted = (count, one, many = `${one}s`) => `${figure(count)} ${count === 1 ? one : many}`;
const staying = (share) => `${TRAFFIC}, ${percent(share)} ${data.weighted ? "stays" : "stay"} inside.`;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS(byId("map").namespaceURI, tag), attributes, children);
const put = (id, ...children) => fill(byId(id), {}, children);

const hint = (...children) => html("p", { class: "hint" }, children);
const bar = (share) => html("span", { class: "bar", style: `--share: ${100 * share}%` });
const badge = (community, tag = "span") => html(tag, { class: "badge", style: `--colour: ${community.colour}` }, String(community.number));
const nodeName = (node) => html("bdi", {}, nodes.id[node]);
const sideTag = (node) => nodes.side && html("span", { class: "tag" }, nodes.sideNames[nodes.side[node]]);
const heading = (text, unit) => html("h3", {}, text, unit && html("span", { class: "hint" }, unit));

function keyMembers(community, count) {
  const shown = community.key.slice(0, count);
  return shown.map((node, i) => [i > 0 && ", ", nodeName(node)]).concat(community.size > shown.length && ",\u00a0…");
}

function communityRow(community, value, share) {
  return html("button", { class: "row", onclick: () => choose(community) },
    badge(community), html("span", { class: "name" }, keyMembers(community, 2)),
    html("span", { class: "figure" }, value), share !== undefined && bar(share));
}

// The first items, and a button for more.
function growingList(items, first, render) {
  const list = html("div", {});
  const more = html("button", { class: "more", onclick: () => grow(100) });
  function grow(count) {
    list.append(...items.slice(list.children.length, list.children.length + count).map(render));
    const left = items.length - list.children.length;
    more.textContent = `Show ${figure(Math.min(left, 100))} more`;
    more.hidden = !left;
  }
  grow(first);
  return [list, more];
}

// The map

function drawMap() {
  const { level } = state, width = byId("overview").querySelector("h2").clientWidth;
  const shown = level.all.slice(0, width < 500 ? 50 : 120);
  const height = Math.round(width < 500 ? width * (shown.length > 3 ? 1.15 : shown.length / 4 + 0.15) : width * (shown.length > 3 ? 0.62 : 0.42));
  const pairs = new Map();
  for (const { rank, links } of shown) {
    for (const [place, [other, weight]] of links.filter(([other]) => other < shown.length).entries()) {
      const key = `${Math.min(rank, other)} ${Math.max(rank, other)}`;
      pairs.set(key, [rank, other, weight, place < (shown.length > 40 ? 2 : 3) || pairs.get(key)?.[3]]);
    }
  }
  const links = [...pairs.values()];
  const places = layOut(shown.map((each) => each.size), shown.map((each) => each.family), links, width, height);
  const heaviest = Math.max(...links.map((link) => link[2]));
  const thickest = Math.min(Math.max(places[shown.length >> 1].r / 5, 3), 8);
  const lines = links.map(([a, b, weight, strong]) => {
    const p = places[a], q = places[b], bend = [(p.x + q.x) / 2 + (p.y - q.y) / 9, (p.y + q.y) / 2 + (q.x - p.x) / 9];
    const d = `M${p.x} ${p.y}Q${bend.join(" ")} ${q.x} ${q.y}`;
    return { a, b, strong, element: svg("path", { d, "stroke-width": 0.6 + thickest * (weight / heaviest) ** 0.7 }) };
  });
  const discs = shown.map((community, i) => disc(community, places[i]));
  fill(byId("map"), { viewBox: `0 0 ${width} ${height}`, onclick: (event) => event.target.id === "map" && emphasise(null) },
    [lines.map((line) => line.element), discs]);
  drawn = { width, lines, discs };
  put("map-caption",
    shown.length < level.total ? `The ${shown.length} largest of ${figure(level.total)} communities. ` : "",
    "Each disc is a community: its area shows its size, and its label its number and most central member.", links.length > 0 && " Lines are the strongest links between them.",
    shown[0].family && " Parts of one broader community share a colour.");
}

function disc(community, { x, y, r }) {
  const room = 3.05 * r; // the letters that fit across, times their size
  const longestWord = Math.max(...community.name.split(" ").map((word) => word.length));
  const size = Math.max(Math.min(r / 3.6, room / (longestWord + 0.5), 15), 10), letters = Math.floor(room / size);
  const number = String(community.number);
  const lines = r >= 24 ? wrap(community.name, letters, r >= 27 ? 2 : 1) : [];
  if (number.length <= letters) lines.unshift(number);
  const label = `Community ${number}: ${community.name}, ${counted(community.size, "member")}`;
  return svg("g", {
    transform: `translate(${x} ${y})`, style: `--colour: ${community.colour}`, "font-size": size,
    role: "button", tabindex: 0, "aria-label": label,
    onclick: () => choose(community), onkeydown: (event) => { if (event.key === "Enter") choose(community); },
  },
  svg("title", {}, label), svg("circle", { r }),
  lines.map((text, i) => svg("text", { y: (i - (lines.length - 1) / 2) * 1.2 * size, class: i ? "" : "number" }, text)));
}

function wrap(text, letters, most) {
  const cut = text.lastIndexOf(" ", letters);
  if (text.length > letters && most > 1 && cut > 0) return [text.slice(0, cut), ...wrap(text.slice(cut + 1), letters, most - 1)];
  return [text.length > letters ? `${[...text].slice(0, letters - 1).join("")}…` : text];
}

// Bring a community's links forward; with `quietly`, fade nothing.
function emphasise(community, quietly) {
  const rank = community?.rank, fading = rank < drawn.discs.length && !quietly, near = new Set([rank]);
  for (const { a, b, strong, element } of drawn.lines) {
    const own = fading && (a === rank || b === rank);
    if (own) near.add(a).add(b);
    element.setAttribute("class", own ? "chosen" : fading ? "faded" : "");
    element.style.display = own || strong ? "" : "none";
  }
  for (const [i, element] of drawn.discs.entries()) element.setAttribute("class", i === rank ? "chosen" : fading && !near.has(i) ? "faded" : "");
}

// The table

function drawTable() {
  const { level, column, falling } = state;
  const order = column === "name" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  const sorted = [...level.all].sort((a, b) => (falling ? -1 : 1) * order(a[column], b[column]));
  const rows = sorted.slice(0, state.rows).map((community) =>
    html("tr", { class: community === state.chosen ? "chosen" : "", onclick: () => choose(community) },
      html("td", {}, badge(community, "button")),
      html("td", {}, keyMembers(community, 3)),
      html("td", { class: "figure" }, figure(community.size)),
      html("td", { class: "figure" }, percent(community.inside), bar(community.inside)),
      html("td", { class: "figure optional" }, figure(community.linked))));
  byId("communities").tBodies[0].replaceChildren(...rows);
  for (const head of document.querySelectorAll("[data-column]")) {
    head.ariaSort = head.dataset.column !== column ? null : falling ? "descending" : "ascending";
    head.onclick = () => {
      const next = head.dataset.column;
      Object.assign(state, { column: next, falling: next === column ? !falling : head.matches(".figure") });
      drawTable();
    };
  }
  const whole = sorted.length === level.total;
  byId("listing").querySelector("h2").textContent = whole ? "All communities" : `The ${figure(sorted.length)} largest of ${figure(level.total)} communities`;
  put("table-foot", rows.length < sorted.length && [
    `${figure(rows.length)} of ${figure(sorted.length)} are shown. `,
    html("button", { onclick: () => { state.rows += 200; drawTable(); } }, "Show more"),
  ]);
}

function offerLevels() {
  const option = (level) => html("option", { value: level.depth },
    `Level ${level.depth}: ${counted(level.total, "community", "communities")}${level.depth === data.own ? " (the result)" : ""}`);
  const onchange = ({ target }) => show(relativeAt(state.chosen, levels[target.value]) ?? levels[target.value].all[0], { quietly: true });
  fill(byId("level"), { onchange }, levels.map(option)).hidden = levels.length < 2;
}

function relativeAt(community, level) {
  while (community && community.level !== level) community = community.level.depth > level.depth ? community.parent : community.children[0];
  return community;
}

// The chosen community

function drawDetail(community, found, unasked) {
  const { level, size } = community;
  let { parent } = community;
  while (parent?.size === size) parent = parent.parent; // the same members, a level up
  put("detail",
    unasked && level.total > 1 && hint("Choose a community on the map or in the table."),
    found !== undefined && html("div", { id: "found" }, html("strong", {}, nodeName(found)), sideTag(found), ` is in community ${community.number}. `,
      nodes.degree[found] > 0 && `Of its ${staying(level.nodeInner[found] / nodes.degree[found])}`),
    html("h2", {}, badge(community), html("span", {}, keyMembers(community, 2))),
    html("p", {}, `${counted(size, "member")}, or ${percent(size / nodes.total)} of all nodes. `,
      `Of their ${staying(community.inside)}`),
    membersPart(community, found), neighboursPart(community), childrenPart(community),
    parent && [heading("Part of", "members"), communityRow(parent, figure(parent.size))]);
  byId("detail").scrollTop = 0;
}

function membersPart({ level, number, size, key }, found) {
  const { nodeCommunity, nodeInner } = level, others = [];
  nodeInner.forEach((_, node) => nodeCommunity[node] === number && !key.includes(node) && others.push(node));
  const members = [...key, ...others.sort((a, b) => nodeInner[b] - nodeInner[a] || nodes.degree[b] - nodes.degree[a])];
  const row = (node) => html("div", { class: node === found ? "row chosen" : "row" },
    html("span", { class: "name", title: nodes.id[node] }, nodeName(node)),
    html("span", { class: "figure" }, figure(nodeInner[node])), bar(nodeInner[node] / (nodeInner[key[0]] || 1)));
  const groups = nodes.side
    ? nodes.sideNames.map((name, side) => [`Members: ${name}`, members.filter((node) => nodes.side[node] === side)])
    : [["Members", members]];
  return html("div", { id: "members" },
    groups.filter(([, group]) => group.length).map(([name, group]) => [heading(name, `${TRAFFIC} inside`), growingList(group, nodes.side ? 5 : 8, row)]),
    members.length < size && hint(`This page lists ${figure(members.length)} of the ${figure(size)} members.`));
}

function neighboursPart({ level, links, linked, outer }) {
  const row = ([other, weight]) => communityRow(level.all[other], figure(weight), weight / outer);
  return html("div", { id: "neighbours" },
    heading("Neighbours", links.length > 0 && `${TRAFFIC} to each`), links.map(row),
    !linked && hint("It has no link to another community."),
    linked > links.length && hint(`It is linked to ${counted(linked - links.length, links.length ? "more community" : "community", links.length ? "more communities" : "communities")}, not listed here.`));
}

function childrenPart(community) {
  if (community.level === levels.at(-1)) return null;
  let parts = community.children;
  while (parts.length === 1 && parts[0].size === community.size) parts = parts[0].children; // the same members, a level down
  const whole = !parts.length && relativeAt(community, levels.at(-1));
  const missing = community.size - parts.reduce((sum, part) => sum + part.size, 0);
  return html("div", { id: "children" },
    heading("Communities inside it", parts.length > 0 && "members"),
    growingList(parts, 8, (part) => communityRow(part, figure(part.size), part.size / community.size)),
    whole ? hint("It does not divide further.") : missing > 0 && hint(`${counted(missing, "member is", "members are")} in small ones that are left out.`));
}

function show(community, { found, quietly } = {}) {
  if (community.level !== state.level) {
    Object.assign(state, { level: community.level, rows: TABLE_ROWS });
    byId("level").value = community.level.depth;
    drawMap();
  }
  state.chosen = community;
  emphasise(community, quietly);
  drawTable();
  drawDetail(community, found, quietly);
}

function choose(community, found) {
  show(community, { found });
  const { depth } = community.level;
  try {
    history.pushState(null, "", `#community-${community.number}${depth === data.own ? "" : `-level-${depth}`}`);
  } catch {} // a preview in a sandbox has no history
  const { top } = byId("detail").getBoundingClientRect();
  if (top < 0 || top > innerHeight - 160) byId("detail").scrollIntoView({ block: "nearest" });
}

function followAddress() {
  const [, number, depth = data.own] = location.hash.match(/^#community-(\d+)(?:-level-(\d+))?$/) ?? [];
  const community = levels[depth]?.byNumber.get(Number(number));
  show(community ?? levels[data.own].all[0], { quietly: !community });
  if (number && !community) put("detail", hint(`Community ${number} is not on this page.`));
  if (number) byId("detail").scrollIntoView({ block: "nearest" });
}

// The search

const fold = (text) => (/^[ -~]*$/.test(text) ? text : text.normalize("NFD").replace(/[\u0300-\u036f]/g, "")).toLowerCase();
let foldedIds = null; // a promise, once the search box has been entered

// A large page has a packed directory of all nodes, with only their communities in the result.
async function addDirectory(packed) {
  const text = atob(packed), bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const all = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  let sum = 0;
  const ids = all.id ?? all.steps.map((step) => String((sum += step)));
  const key = (id, side) => (nodes.side ? `${side} ${id}` : id);
  const known = new Set(nodes.id.map((id, node) => key(id, nodes.side?.[node])));
  ids.forEach((id, row) => {
    if (known.has(key(id, all.side?.[row]))) return;
    nodes.id.push(id);
    nodes.side?.push(all.side[row]);
    nodes.degree.push(0);
    levels[data.own].nodeCommunity.push(all.community[row]);
  });
}

async function foldIds() {
  if (byId("directory").textContent) await addDirectory(byId("directory").textContent);
  return nodes.id.map(fold);
}

// Whole ids first, then beginnings, then any part; the best linked first among equals.
function findNodes(typed, folded) {
  const query = fold([...typed].slice(0, data.idLength).join("")), tiers = [[], [], [], []];
  folded.forEach((id, node) => {
    const at = id.indexOf(query);
    if (at >= 0) tiers[nodes.id[node] === typed ? 0 : id === query ? 1 : at ? 3 : 2].push(node);
  });
  return [].concat(...tiers.map((tier) => tier.sort((a, b) => nodes.degree[b] - nodes.degree[a])));
}

function matchRow(node) {
  const level = node < state.level.nodeCommunity.length ? state.level : levels[data.own];
  const number = level.nodeCommunity[node], community = level.byNumber.get(number);
  const name = html("span", { class: "name" }, nodeName(node), sideTag(node));
  const at = level === state.level ? "" : `at level ${level.depth} `;
  if (!community) {
    const where = number < 0 ? "in no community" : `${at}in community ${number} (not listed)`;
    return html("div", { class: "row" }, name, html("span", { class: "figure" }, where));
  }
  const onclick = () => { byId("matches").hidden = true; choose(community, node); };
  return html("button", { class: "row", onclick }, name, html("span", { class: "figure" }, `${at}in community`), badge(community));
}

async function search() {
  const folded = await (foldedIds ??= foldIds());
  const typed = byId("search").value.trim(), found = typed ? findNodes(typed, folded) : [];
  put("matches", found.slice(0, MATCHES).map(matchRow),
    !found.length && hint("No node on this page matches."),
    found.length > MATCHES && hint(`${figure(found.length - MATCHES)} more match.`),
    nodes.id.length < nodes.total && hint(`The search covers ${figure(nodes.id.length)} of the ${figure(nodes.total)} nodes; the result's table has them all.`),
  ).hidden = !typed;
}

function steerSearch(event) {
  const stops = [byId("search"), ...byId("matches").querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Enter" && event.target === stops[0]) search().then(() => byId("matches").querySelector(".row")?.click());
  else if (event.key === "Escape") byId("matches").hidden = true;
}

byId("explorer").hidden = false;
byId("search").onfocus = () => { foldedIds ??= foldIds(); };
byId("search").oninput = byId("search").onclick = search;
byId("search").parentElement.onkeydown = steerSearch;
addEventListener("click", (event) => { if (!event.target.closest(".search")) byId("matches").hidden = true; });
addEventListener("hashchange", followAddress);
addEventListener("resize", () => {
  if (drawn.width === byId("overview").querySelector("h2").clientWidth) return;
  drawMap();
  emphasise(state.chosen, true);
});
offerLevels();
followAddress();
