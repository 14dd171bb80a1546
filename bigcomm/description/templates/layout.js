// Where the map's discs go. `links` are [a, b, weight], and the result is an {x, y, r} for each size.
// Discs of one family are drawn closer together.
function layOut(sizes, families, links, width, height) {
  const radii = discRadii(sizes, width, height);
  const kinship = (a, b) => (families[a] && families[a] === families[b] ? 0.6 : 1);
  const far = idealDistances(radii, links).map((row, a) => row.map((d, b) => d * kinship(a, b)));
  const discs = minimiseStress(far).map(([x, y], i) => ({ x, y, r: radii[i] }));
  stretch(discs, width, height);
  separate(discs, width, height);
  return discs;
}

function discRadii(sizes, width, height) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const scale = Math.min(
    Math.sqrt((0.36 * width * height) / (Math.PI * total)),
    (0.27 * Math.min(width, height)) / Math.sqrt(Math.max(...sizes)),
  );
  return sizes.map((size) => Math.max(scale * Math.sqrt(size), 4));
}

// Shortest paths, on which a link is short if it is among the strongest of either end.
function idealDistances(radii, links) {
  const gap = (0.5 * radii.reduce((sum, r) => sum + r, 0)) / radii.length;
  const strongest = radii.map(() => 0);
  for (const [a, b, weight] of links) for (const end of [a, b]) strongest[end] = Math.max(strongest[end], weight);
  const far = radii.map((_, a) => radii.map((_, b) => (a === b ? 0 : Infinity)));
  for (const [a, b, weight] of links) {
    const weakness = Math.sqrt(strongest[a] * strongest[b]) / weight;
    far[a][b] = far[b][a] = radii[a] + radii[b] + gap * Math.min(weakness || 1, 12);
  }
  for (const [via, onward] of far.entries())
    for (const row of far) for (let b = 0; b < row.length; b++) row[b] = Math.min(row[b], row[via] + onward[b]);
  const widest = far.flat().reduce((most, d) => (d < Infinity ? Math.max(most, d) : most), 2 * Math.max(...radii));
  return far.map((row) => row.map((d) => Math.min(d, 0.8 * widest)));
}

// Stochastic gradient descent on the stress, seeded so that the map is the same for every reader.
function minimiseStress(far) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const points = far.map(() => [random(), random()]);
  const pairs = far.flatMap((row, a) => row.slice(0, a).map((d, b) => [a, b, d]));
  const widest = pairs.reduce((most, pair) => Math.max(most, pair[2]), 0);
  for (let step = widest ** 2; step > 1e-4 * widest ** 2; step *= 0.8) {
    for (let i = 0; i < pairs.length; i++) {
      const j = i + Math.floor(random() * (pairs.length - i));
      [pairs[i], pairs[j]] = [pairs[j], pairs[i]];
      const p = points[pairs[i][0]], q = points[pairs[i][1]], ideal = pairs[i][2];
      const dx = p[0] - q[0], dy = p[1] - q[1], apart = Math.hypot(dx, dy) || 1;
      const move = (Math.min(step / ideal ** 2, 1) * (apart - ideal)) / (2 * apart);
      p[0] -= move * dx; p[1] -= move * dy; q[0] += move * dx; q[1] += move * dy;
    }
  }
  return points;
}

// Turn the long axis along the frame's, and fill the frame without blowing up a thin spread.
function stretch(discs, width, height) {
  const mean = (value) => discs.reduce((sum, disc) => sum + value(disc), 0) / discs.length;
  const cx = mean((d) => d.x), cy = mean((d) => d.y);
  const skew = mean((d) => 2 * (d.x - cx) * (d.y - cy)), excess = mean((d) => (d.x - cx) ** 2 - (d.y - cy) ** 2);
  const turn = (width < height ? Math.PI / 2 : 0) - Math.atan2(skew, excess) / 2;
  for (const d of discs) [d.x, d.y] = [d.x * Math.cos(turn) - d.y * Math.sin(turn), d.x * Math.sin(turn) + d.y * Math.cos(turn)];
  for (const [axis, room] of [["x", width], ["y", height]]) {
    const first = discs.reduce((a, b) => (b[axis] < a[axis] ? b : a)), last = discs.reduce((a, b) => (b[axis] > a[axis] ? b : a));
    const middle = (first[axis] + last[axis]) / 2, shift = (room + first.r - last.r) / 2;
    const scale = Math.min((room - first.r - last.r - 8) / (last[axis] - first[axis] || 1), 1.5);
    for (const d of discs) d[axis] = (d[axis] - middle) * scale + shift;
  }
}

// Push overlapping discs apart. The first rounds leave wider gaps, in which links can be seen.
function separate(discs, width, height) {
  for (let round = 0; round < 300; round++) {
    const slack = round < 150 ? 1.3 : 1.05;
    for (let i = 0; i < discs.length; i++) {
      const a = discs[i];
      for (let j = 0; j < i; j++) {
        const b = discs[j], dx = a.x - b.x + 0.01, dy = a.y - b.y + 0.01 * (i - j);
        const least = a.r + b.r + 2 * (slack - 1) * Math.min(a.r, b.r) + 2;
        if (dx * dx + dy * dy >= least * least) continue;
        const push = (least / Math.hypot(dx, dy) - 1) / (a.r + b.r);
        a.x += dx * push * b.r; a.y += dy * push * b.r; b.x -= dx * push * a.r; b.y -= dy * push * a.r;
      }
    }
    for (const d of discs) {
      d.x = Math.min(Math.max(d.x, d.r + 3), width - d.r - 3);
      d.y = Math.min(Math.max(d.y, d.r + 3), height - d.r - 3);
    }
  }
}
