// All that is named or outlined in one view of a scene, as SVG.

const MOST_FOUND = 60;
const MOST_LANDMARKS = 400;
// The size of the head of each curve that is an arrow.
const HEADS = { move: 5.5, pointer: 4.5 };

const polyline = (pixels, looks) => svg("polyline", { points: pixels.join(" "), fill: "none", ...looks });
const dashes = (series) => ({ "stroke-dasharray": series?.isHollow ? "6 3" : "none" });

class Drawing {
  constructor(scene, view) {
    Object.assign(this, { scene, view, found: scene.found.slice(0, MOST_FOUND) });
    const isShown = (point) => scene.isOn(point.series) && !this.found.includes(point);
    const isInView = (point) => view.holds(view.at(point.xy));
    const [needed, wanted] = [scene.needed, scene.wanted].map((points) => points.filter(isShown));
    // Points that zooming has put out of view hand their labels on.
    const usual = scene.needed.length + scene.wanted.length;
    const spare = view.zoom > 1 ? scene.spare.filter((point) => isInView(point) && isShown(point)) : [];
    const named = [...needed, ...wanted, ...spare].filter(isInView).slice(0, usual);
    this.spoked = [...this.found, ...needed, ...wanted].filter((point) => point.layer.hasSpokes);
    this.curves = scene.curves.filter((curve) => curve.role === "bound" || scene.isOn(curve.series));
    this.regioned = (this.found.length ? this.found.slice(0, 20) : scene.regioned.filter(isShown)).filter((point) => point.region);
    this.labels = this.placed([...this.found.filter(isInView), ...named], new Set([...this.found, ...needed]));
    this.marked = [...new Set([...this.labels.map((label) => label.point), ...this.spoked, ...this.found])];
  }

  placed(points, needed) {
    const { scene, view } = this;
    const size = view.width < 500 ? 11 : points.length > 30 ? 12 : 13;
    const labels = points.map((point) => {
      const isBold = point.isBold || this.found.includes(point);
      const height = size + isBold - 2 * point.layer.areStops;
      const font = `${point.series.isHollow ? "italic" : ""} ${isBold ? "bold" : ""} ${height}px`;
      const half = [widthOf(point.text, font) / 2, 0.6 * height];
      const [anchor, radius] = [view.at(point.xy), this.radius(point) + 3 * this.found.includes(point)];
      return { point, font, half, anchor, radius, side: point.layer.side, isNeeded: needed.has(point), offset: scene.plane.offsets.get(point) };
    });
    const markers = [];
    this.eachMarker(scene.layers.filter((layer) => !layer.isBackground), (layer, row, x, y) => {
      if (!points.includes(layer.point(row))) markers.push([x, y]);
    });
    const arrows = this.spoked.filter((point) => point.layer.kind === "variables").map((point) => this.spoke(point));
    const firm = this.curves.filter(({ role }) => role in HEADS).map(({ xy }) => xy.map((end) => view.at(end)));
    return placeLabels(labels, markers, [...arrows, ...firm], view);
  }

  radius({ layer }) {
    return layer.areStops ? layer.radius : Math.max(layer.radius, 4.4);
  }

  spoke(point) {
    return [[0, this.scene.isLine ? point.xy[1] : 0], point.xy].map((xy) => this.view.at(xy));
  }

  // Every marker of these layers that is switched on, in view or not.
  eachMarker(layers, visit) {
    for (const layer of layers.filter((layer) => layer.drawsAll)) {
      for (const { rows } of layer.batches.filter((batch) => this.scene.isOn(batch.series))) {
        for (const row of rows) visit(layer, row, this.view.x(layer.x[row]), this.view.y(layer.y[row]));
      }
    }
  }

  // The pixels of the points to zoom to. An even sample of those in view stands for a crowd.
  landmarks() {
    const all = this.spoked.map((point) => this.view.at(point.xy));
    this.eachMarker(this.scene.layers, (layer, row, x, y) => all.push([x, y]));
    const seen = all.filter((pixel) => this.view.holds(pixel));
    const pixels = seen.length ? seen : all;
    return pixels.filter((_, at) => at % Math.ceil(pixels.length / MOST_LANDMARKS) === 0);
  }

  // The point under a pixel: that of a marker on top, or of a label, or else the nearest within reach.
  pointAt(pixel, reach) {
    const away = (point) => gap([...this.view.at(point.xy), 0, 0], pixel);
    const [top] = [...this.marked].sort((a, b) => away(a) - away(b));
    let [nearest, least] = [top, top ? away(top) : Infinity];
    const isOnTop = least < 5;
    this.eachMarker(this.scene.layers.filter((layer) => !isOnTop || !layer.isBackground), (layer, row, x, y) => {
      if (Math.abs(x - pixel[0]) >= Math.min(least, reach)) return;
      const distance = Math.hypot(x - pixel[0], y - pixel[1]);
      if (distance < least) [nearest, least] = [layer.point(row), distance];
    });
    const label = this.labels.find(({ box }) => !gap(box, pixel));
    if (label && (least > 5 || nearest.layer.isBackground)) return label.point;
    return least <= reach ? nearest : null;
  }

  elements() {
    const { view } = this;
    const dimmed = (point) => ({ opacity: this.found.length && !this.found.includes(point) ? 0.35 : 1 });
    const inside = [
      ...[[[0, view.y(0)], [view.inner[0], view.y(0)]], [[view.x(0), 0], [view.x(0), view.inner[1]]]].map((line) =>
        polyline(line, { stroke: GREY, "stroke-dasharray": "5 4" }),
      ),
      this.curves.filter(({ role }) => role !== "move").map((curve) => this.curve(curve)),
      this.regioned.map((point) => this.region(point)),
      this.spoked.map((point) => {
        const width = point.layer.kind === "variables" ? 1.1 : 0.4;
        return polyline(this.spoke(point), { stroke: point.colour, "stroke-width": width, ...dashes(point.series), ...dimmed(point) });
      }),
      [...this.marked].reverse().map((point) => svg("g", dimmed(point), this.marker(point))),
      this.curves.filter(({ role }) => role === "move").map((curve) => this.curve(curve)),
      this.found.map((point) => this.ring(point)),
      this.labels.map((label) => svg("g", dimmed(label.point), this.label(label))),
    ];
    const [width, height] = view.inner;
    return [this.axes(), svg("svg", { class: "inside", x: view.left, y: view.top, width, height }, inside)];
  }

  axes() {
    const { left, top, inner: [width, height], isLine } = this.view;
    const text = (words, x, y, looks) => svg("text", { x, y, fill: MUTED, "font-size": 11, "text-anchor": "middle", ...looks }, words);
    const title = (words, x, y, room, turn) => {
      const size = Math.min(13, (13 * room) / widthOf(words, "13px"));
      return text(words, x, y, { class: "title", fill: INK, "font-size": size, transform: `rotate(${turn} ${x} ${y})` });
    };
    const [across, up] = this.scene.plane.titles;
    const side = { class: "tick-y", "text-anchor": "end", "dominant-baseline": "central" };
    return svg(
      "g",
      { transform: `translate(${left} ${top})` },
      svg("rect", { width, height, fill: "none", stroke: FAINT }),
      this.view.ticks(0).map((tick) => text(rounded(tick, 9), this.view.x(tick), height + 15, { class: "tick-x" })),
      title(across, width / 2, height + 35, width, 0),
      !isLine && this.view.ticks(1).map((tick) => text(rounded(tick, 9), -4, this.view.y(tick), side)),
      !isLine && title(up, 12 - left, height / 2, height, -90),
    );
  }

  curve({ role, series, xy }) {
    const looks = {
      bound: { stroke: MUTED, "stroke-dasharray": "1.5 4" },
      ellipse: { stroke: series?.colour, "stroke-width": 1.4 },
      path: { stroke: series?.colour, "stroke-width": 1.7, "stroke-opacity": 0.6, ...dashes(series) },
      step: { stroke: series?.colour, "stroke-width": 1.2, "stroke-opacity": 0.35 },
      move: { stroke: series?.colour, "stroke-width": 2.4 },
      pointer: { stroke: series?.colour, "stroke-width": 1.3, "stroke-dasharray": "1.5 2" },
    };
    const pixels = xy.map((corner) => this.view.at(corner));
    const line = (corners) => polyline(corners, { class: role, ...looks[role] });
    if (!(role in HEADS)) return line(pixels);
    // The line stops inside its head, which would else look blunt.
    const [[x0, y0], [x1, y1]] = pixels;
    const back = Math.min(HEADS[role] / Math.hypot(x1 - x0, y1 - y0), 1);
    const turn = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
    const head = marker({ shape: "arrow" }, [x1, y1], HEADS[role], series.colour, "#fff", turn);
    return [line([[x0, y0], [x1 - back * (x1 - x0), y1 - back * (y1 - y0)]]), head];
  }

  outline({ xy: [x, y], region: [a, b, c, d] }) {
    return Array.from({ length: 65 }, (_, at) => {
      const [cos, sin] = [Math.cos((at * Math.PI) / 32), Math.sin((at * Math.PI) / 32)];
      return this.view.at([x + a * cos + c * sin, y + b * cos + d * sin]);
    });
  }

  region(point) {
    const edge = this.scene.isLine ? { "stroke-width": 7, "stroke-opacity": 0.3 } : { "stroke-opacity": 0.5 };
    const looks = { class: "region", stroke: point.colour, fill: point.colour, "fill-opacity": 0.07, ...edge };
    return polyline(this.outline(point), { ...looks, opacity: point.opacity });
  }

  marker(point) {
    const [[x0, y0], tip] = this.spoke(point);
    const turn = point.layer.kind === "variables" ? (Math.atan2(tip[1] - y0, tip[0] - x0) * 180) / Math.PI : 0;
    const edge = point.layer.kind === "means" && !point.layer.areStops ? INK : "#fff";
    return filled(marker(point.series, tip, this.radius(point), point.colour, edge, turn), { opacity: point.opacity }, []);
  }

  ring(point) {
    const [cx, cy] = this.view.at(point.xy);
    return svg("circle", { class: "ring", cx, cy, r: 9, fill: "none", stroke: INK, "stroke-width": 1.5 });
  }

  label({ point, font, box: [x, y], leader, side }) {
    const halo = { stroke: "#fff", "stroke-width": 3, "stroke-opacity": 0.8, "stroke-linejoin": "round", "paint-order": "stroke" };
    const place = { x, y, "text-anchor": "middle", "dominant-baseline": "central", transform: `rotate(${side ? -90 : 0} ${x} ${y})` };
    return [
      leader && polyline(leader, { stroke: point.ink, "stroke-width": 0.7 }),
      svg("text", { class: "label", fill: point.ink, style: `font: ${font} ${FONT}; white-space: pre`, ...place, ...halo }, point.text),
    ];
  }

  // It speaks only of what is drawn.
  caption() {
    const { scene, view } = this;
    const notes = [...scene.plane.notes];
    if (this.curves.some((curve) => curve.role === "ellipse")) notes.push(scene.plane.ellipseNote);
    if (this.regioned.length) {
      const isSeen = this.regioned.some(({ region }) => region.some((half) => Math.abs(half) * view.scale > 5));
      const all = scene.layers.reduce((sum, layer) => sum + (layer.regions?.length ?? 0) / 4, 0);
      notes.push(scene.regionNotes[Number(isSeen)]);
      if (isSeen && this.regioned.length < all) notes.push(`They are drawn for ${this.regioned.length} of ${counted(all)} points.`);
    }
    const isNamed = (layer) => layer.labels && !["variables", "means"].includes(layer.kind);
    const named = scene.layers.filter(isNamed).reduce((sum, layer) => sum + layer.labels.length, 0);
    const labelled = this.labels.filter(({ point }) => isNamed(point.layer)).length;
    if (labelled < named) notes.push(`Labelled: ${labelled} of ${counted(named)} points.`);
    let beyond = 0;
    this.eachMarker(scene.layers, (layer, row, x, y) => (beyond += !view.holds([x, y])));
    if (beyond) notes.push(`${counted(beyond)} ${beyond > 1 ? "points lie" : "point lies"} beyond the frame.`);
    return notes.join(" ");
  }
}
