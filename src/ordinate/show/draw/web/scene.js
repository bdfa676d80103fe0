// The points of a map on the chosen axes, and which of them the reader has switched on.

const DOUBTED = JSON.parse(document.getElementById("doubted").textContent);
function decoded(text, Type) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Type(bytes.buffer);
}

const unpacked = ({ unit, bytes }, times = 1) => new Float64Array(decoded(bytes, Float32Array)).map((v) => v * unit * times);
const pairs = (values) => Array.from({ length: values.length / 2 }, (_, at) => [values[2 * at], values[2 * at + 1]]);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

class Point {
  constructor(layer, row, series) {
    Object.assign(this, { layer, row, series, text: (layer.texts || layer.labels)?.[row] });
  }

  get xy() {
    return [this.layer.x[this.row], this.layer.y[this.row]];
  }

  get colour() {
    return this.layer.colourAt(this.row);
  }

  // A point that is not shown to differ from the average is pale, and so is its label.
  get opacity() {
    return this.layer.opacityAt(this.row);
  }

  get ink() {
    return this.layer.isDoubted?.[this.row] ? DOUBTED.ink : this.series.ink;
  }

  // Whether it is an average: of a group, or over the waves of its trail.
  get isBold() {
    return this.layer.hasTrail?.[this.row] ?? (this.layer.kind === "means" && !this.layer.areStops);
  }

  // The two half axes of its confidence region, if it has one and is drawn where it lies.
  get region() {
    if (this.layer.atEdge.has(this.row)) return undefined;
    return this.layer.regions?.subarray(4 * this.row, 4 * this.row + 4);
  }

  // Its name, and then its figures on these axes.
  lines(dims) {
    const { layer, row, series } = this;
    const value = layer.values?.[row];
    const figures = dims.map((dim) => {
      const [place, share, cos2] = ["coordinates", "contributions", "cos2"].map((name) => layer.column(name, dim)?.[row]);
      const parts = [`Dimension ${dim}: ${layer.kind === "variables" ? "correlation " : ""}${rounded(place, 3)}`];
      if (share !== undefined) parts.push(`contribution ${rounded(100 * share, share < 0.1 ? 2 : 3)}%`);
      if (cos2 !== undefined) parts.push(`cos2 ${cos2.toFixed(2)}`);
      return parts.join(", ");
    });
    const hasGroup = series.heading && !layer.hasTrail && ["rows", "individuals"].includes(layer.kind);
    return [
      layer.labels?.[row] ?? "An individual",
      layer.labels && layer.name,
      hasGroup && `${series.heading}: ${series.name}`,
      layer.gradient && `${layer.gradient.title}: ${isNaN(value) ? "(missing)" : rounded(value, 7)}`,
      ...figures,
      layer.verdicts?.[layer.isDoubted[row]],
      layer.atEdge.has(row) && "It lies farther out than it is drawn.",
    ].filter(Boolean);
  }
}

class Layer {
  constructor(data, allSeries) {
    Object.assign(this, data, { allSeries, series: decoded(data.series, Uint16Array), points: [], columns: {} });
    this.values = data.gradient && decoded(data.gradient.values, Float64Array);
    this.isDoubted = data.isDoubted && decoded(data.isDoubted, Uint8Array);
    // Markers that look alike are painted together.
    const batches = new Map();
    this.series.forEach((number, row) => {
      const [colour, opacity] = [this.colourAt(row), this.opacityAt(row)];
      const key = number + colour + opacity;
      if (!batches.has(key)) batches.set(key, { series: allSeries[number], colour, opacity, rows: [] });
      batches.get(key).rows.push(row);
    });
    this.batches = [...batches.values()];
  }

  point(row) {
    return (this.points[row] ??= new Point(this, row, this.allSeries[this.series[row]]));
  }

  column(name, dim) {
    return this.tables[name] && (this.columns[name + dim] ??= unpacked(this.tables[name][dim]));
  }

  opacityAt(row) {
    return this.isDoubted?.[row] ? DOUBTED.opacity : 1;
  }

  colourAt(row) {
    if (!this.gradient || isNaN(this.values[row])) return this.allSeries[this.series[row]].colour;
    const { limits: [low, high], shades } = this.gradient;
    return shades[Math.round(((this.values[row] - low) / (high - low || 1)) * (shades.length - 1))];
  }
}

class Scene {
  constructor(data) {
    Object.assign(this, data, { layers: data.layers.map((layer) => new Layer(layer, data.series)), found: [] });
  }

  turnTo(choice) {
    const plane = (this.plane = this.planes[choice]);
    this.isLine = plane.dims.length === 1;
    this.layers.forEach((layer, at) => {
      [layer.x, layer.y] = plane.dims.map((dim) => unpacked(layer.tables.coordinates[dim], plane.magnifications[at]));
      if (this.isLine) layer.y = unpacked(plane.lanes[at]);
      layer.regions = plane.regions[at] && unpacked(plane.regions[at]);
      layer.atEdge = new Set();
    });
    for (const [at, row, x, y] of plane.atEdge) {
      [this.layers[at].x[row], this.layers[at].y[row]] = [x, y];
      this.layers[at].atEdge.add(row);
    }
    const points = (places) => places.map(([at, row]) => this.layers[at].point(row));
    [this.needed, this.wanted, this.regioned] = [plane.needed, plane.wanted, plane.regioned].map(points);
    plane.offsets ??= new Map(plane.pinned.map(([layer, row, ...offset]) => [this.layers[layer].point(row), offset]));
    this.spare = points(pairs(decoded(plane.spare, Uint32Array)));
    this.curves = plane.curves.map((curve) => ({ ...curve, series: this.series[curve.series], xy: pairs(unpacked(curve.xy)) }));
  }

  // Every point, by importance, and the unnamed last.
  inOrder() {
    const all = () => this.layers.flatMap((layer) => Array.from(layer.series, (_, row) => layer.point(row)));
    return (this.plane.order ??= [...new Set([...this.needed, ...this.wanted, ...this.spare, ...all()])]);
  }

  // What a plan calls a point: its label, after its layer's name if another layer has that label too.
  keyOf({ layer, row }) {
    const isShared = this.layers.some((other) => other !== layer && other.labels?.includes(layer.labels[row]));
    return `${isShared ? `${layer.name}/` : ""}${layer.labels[row]}`;
  }

  isOn(series) {
    return !this.series[series.switch].isOff;
  }

  // A label that is typed in full is found alone, though others contain it.
  search(text) {
    const wanted = folded(text.trim());
    const partly = (wanted ? this.layers : []).flatMap((layer) => {
      layer.folded ??= (layer.labels ?? []).map(folded);
      return layer.folded.flatMap((label, row) => (label.includes(wanted) ? [layer.point(row)] : []));
    });
    const fully = partly.filter(({ layer, row, text }) => layer.folded[row] === wanted || folded(text) === wanted);
    this.found = fully.length ? fully : partly;
  }
}
