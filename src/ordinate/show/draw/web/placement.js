// Labels take the spots of the static figure, but only the browser knows its own fonts, size and zoom.

const PLACEMENT = JSON.parse(document.getElementById("placement").textContent);
const PIXELS = 4 / 3;
// Beside a line, labels stand upright in one row, and may slide along it.
const SLIDES = Array.from({ length: 25 }, (_, at) => Math.ceil(at / 2) * (at % 2 ? 5 : -5));

const gap = ([x, y, w, h], [px, py]) => Math.hypot(Math.max(Math.abs(x - px) - w, 0), Math.max(Math.abs(y - py) - h, 0));
const overlap = (a, b, [across, up]) =>
  Math.abs(a[0] - b[0]) < a[2] + b[2] + across && Math.abs(a[1] - b[1]) < a[3] + b[3] + up;
const sideOf = ([[x0, y0], [x1, y1]], [x, y]) => (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0);
const straddle = (line, [from, to]) => sideOf(line, from) * sideOf(line, to) < 0;

function meet(line, box) {
  const [[x0, y0], [x1, y1]] = line;
  const [across, up] = [Math.abs(x1 - x0), Math.abs(y1 - y0)];
  const bounds = [(x0 + x1) / 2, (y0 + y1) / 2, across / 2, up / 2];
  return overlap(bounds, box, [0, 0]) && Math.abs(sideOf(line, box)) < box[2] * up + box[3] * across;
}

// Where the reader has put a label. It stays inside the frame, and has a leader unless it is beside its point.
function pinnedSpot({ anchor: [x, y], radius, half: [w, h], offset: [across, up] }, view) {
  const box = [clamp(x + PIXELS * across, w, view.inner[0] - w), clamp(y - PIXELS * up, h, view.inner[1] - h), w, h];
  const tip = [clamp(x, box[0] - w, box[0] + w), clamp(y, box[1] - h, box[1] + h)];
  return { box, side: 0, leader: gap(box, [x, y]) > radius + 7 ? [[x, y], tip] : null };
}

function spotsOf({ anchor: [x, y], radius, half: [w, h], side, isNeeded }, view) {
  if (side) {
    const foot = y - side * 22;
    return SLIDES.map((slide) => ({
      box: [x + slide, foot - side * w, h - 3, w],
      leader: [[x, y], [x + slide, foot + side * 2]],
      cost: Math.abs(slide),
    }));
  }
  const outward = Math.atan2(y - view.inner[1] / 2, x - view.inner[0] / 2);
  return PLACEMENT.spots
    .filter(([, , length]) => isNeeded || length <= PLACEMENT.shortLeader)
    .map(([dx, dy, length, hangX, hangY, cost]) => {
      const far = radius + PIXELS * (PLACEMENT.gap + length);
      const tip = [x + dx * far, y + dy * far];
      const box = [tip[0] + hangX * w, tip[1] + hangY * h, w, h];
      return { box, leader: length ? [[x, y], tip] : null, cost: cost - 1.5 * Math.cos(Math.atan2(dy, dx) - outward) };
    });
}

// The labels that fit, each with its box and leader. The first have the first choice.
function placeLabels(labels, markers, lines, view) {
  const placed = labels.filter((label) => label.offset).map((label) => ({ ...label, ...pinnedSpot(label, view) }));
  const count = (items, test) => items.reduce((sum, item) => sum + Boolean(test(item)), 0);
  for (const label of labels.filter((label) => !label.offset)) {
    const isNear = (xy) => Math.hypot(xy[0] - label.anchor[0], xy[1] - label.anchor[1]) < 2 * label.half[0] + 120;
    const others = labels.filter((other) => other !== label && isNear(other.anchor));
    const near = markers.filter(isNear);
    let best = { cost: label.isNeeded ? Infinity : 100 };
    for (const spot of spotsOf(label, view)) {
      const { box, leader } = spot;
      const isInside = [-1, 1].every((side) => view.holds([box[0] + side * box[2], box[1] + side * box[3]], 2));
      if (spot.cost >= best.cost || !isInside || placed.some((other) => overlap(box, other.box, PLACEMENT.between))) continue;
      const faults =
        count(others, (other) => gap(box, other.anchor) < other.radius + (leader ? 1 : 5)) +
        count(placed, (other) => (leader && meet(leader, other.box)) || (other.leader && meet(other.leader, box))) +
        count(placed, (other) => leader && other.leader && straddle(leader, other.leader) && straddle(other.leader, leader));
      const covered = count(near, (xy) => gap(box, xy) < 3) + count(lines, (line) => meet(line, box));
      spot.cost += 110 * faults + 9 * Math.min(covered, 3) + 2 * count(others, (other) => gap(box, other.anchor) < 18);
      if (spot.cost < best.cost) best = spot;
    }
    if (best.box) placed.push({ ...label, ...best });
  }
  return placed;
}
