// Drives the report: the choice of axes, the labels, the search, the legend and the sorting of tables.
"use strict";

const byId = (id) => document.getElementById(id);

function columnsOf(rows, names) {
  return Object.fromEntries(names.map((name) => [name, rows.map((row) => row[name])]));
}

class Explorer {
  constructor(data, view) {
    this.view = view;
    this.plot = view.model;
    this.planes = data.planes;
    this.series = data.series.map((own, at) => ({ ...own, renderer: this.named(`series${at}`) }));
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = "bold 12px system-ui, sans-serif";
    this.found = [];
  }

  named(name) {
    return this.plot.document.get_model_by_name(name);
  }

  data(number) {
    return this.series[number].renderer.data_source.data;
  }

  isVisible(number) {
    return number < 0 || this.series[number].renderer.visible;
  }

  position([number, row]) {
    return this.plane.fields.map(
      (field) => this.data(number)[field][row] * (field === "lane" ? 1 : this.plane.magnifications[number]),
    );
  }

  turnTo(at) {
    this.plane = this.planes[at];
    const [x, y] = this.plane.fields;
    this.series.forEach((own, number) => {
      if (own.kind === "variables") this.pointArrows(number);
      else own.renderer.glyph.setv({ x: { field: x }, y: { field: y } });
    });
    this.plane.titles.forEach((title, axis) => (this.named("xy"[axis]).axis_label = title));
    byId("notes").textContent = this.plane.notes;
    this.drawCurves();
    this.view.reset();
    this.search();
  }

  pointArrows(number) {
    const data = this.data(number);
    const [x, y, angle] = [0, 1, 2].map(() => new Float32Array(data.x.length).fill(NaN));
    for (const point of this.plane.labelled.filter(([own]) => own === number)) {
      const row = point[1];
      [x[row], y[row]] = this.position(point);
      angle[row] = Math.atan2(this.plane.fields[1] === "lane" ? 0 : y[row], x[row]) - Math.PI / 2;
    }
    this.series[number].renderer.data_source.data = { ...data, x, y, angle };
  }

  drawCurves() {
    const curves = this.plane.curves
      .filter((curve) => this.isVisible(curve.series))
      .map((curve) => ({
        ...curve,
        colour: this.series[curve.series]?.colour ?? "#666666",
        dash: curve.role === "bound" ? [2, 5] : this.series[curve.series].hollow ? [6, 4] : [],
      }));
    const isArea = (curve) => ["spread", "region"].includes(curve.role);
    const names = ["xs", "ys", "colour", "dash"];
    this.named("areas").data = columnsOf(curves.filter(isArea), names);
    this.named("lines").data = columnsOf(curves.filter((curve) => !isArea(curve)), names);
  }

  search() {
    const wanted = byId("search").value.trim().toLowerCase();
    this.found = this.series.flatMap((own, number) =>
      wanted && this.isVisible(number)
        ? [...(this.data(number).label ?? [])].flatMap((label, row) =>
            label.toLowerCase().includes(wanted) ? [[number, row]] : [],
          )
        : [],
    );
    const rings = this.found.slice(0, 500).map((point) => this.position(point));
    this.named("found").data = { x: rings.map(([x]) => x), y: rings.map(([, y]) => y) };
    byId("matches").textContent = wanted ? `${this.found.length.toLocaleString("en")} found` : "";
    this.drawLabels();
  }

  // The most important points in view get labels, so zooming in reveals more.
  drawLabels() {
    const { bbox, x_scale, y_scale } = this.view.frame;
    const inView = (points) =>
      points
        .filter(([number]) => this.isVisible(number))
        .map((point) => {
          const [x, y] = this.position(point);
          return { point, x, y, sx: x_scale.compute(x), sy: y_scale.compute(y) };
        })
        .filter(({ sx, sy }) => bbox.contains(sx, sy));
    const candidates = this.found.length
      ? inView(this.found).slice(0, 100)
      : inView([...this.plane.labelled, ...this.plane.spare]).slice(0, this.plane.labelled.length);
    const taken = candidates.map(({ sx, sy }) => [sx - 4, sy - 4, sx + 4, sy + 4]);
    const labels = candidates.flatMap((candidate) => this.placed(candidate, taken, bbox));
    this.named("labels").data = columnsOf(labels, Object.keys(this.named("labels").data));
    const hidden = candidates.length - labels.length;
    byId("hidden").textContent = hidden ? `Zoom in to see ${hidden} more ${hidden > 1 ? "labels" : "label"}.` : "";
  }

  placed({ point: [number, row], x, y, sx, sy }, taken, frame) {
    const { colour, ink, kind, hollow, marker, size } = this.series[number];
    const text = this.data(number).text[row];
    const half = [this.ruler.measureText(text).width * (kind === "means" ? 0.5 : 0.46) + 1, 7];
    // On a line, labels stand upright: those of a table's columns below it, and all others above.
    const upright = this.plane.fields[1] === "lane" && ["rows", "columns"].includes(kind);
    const [w, h] = upright ? half.reverse() : half;
    const out = x < 0 ? -1 : 1;
    const sides = upright
      ? [[0, kind === "columns" && this.series[0].kind === "rows" ? 1 : -1]]
      : [[out, 0], [0, -1], [0, 1], [-out, 0], [out, -1], [out, 1], [-out, -1], [-out, 1]];
    for (const [across, down] of sides) {
      const gap = (across && down ? 3 : 6) + (kind === "means" ? 3 : 0);
      const [dx, dy] = [across * (w + gap), down * (h + gap + (across ? 1.5 : 0))];
      const box = [sx + dx - w, sy + dy - h, sx + dx + w, sy + dy + h];
      const overlaps = (other) => box[0] < other[2] && other[0] < box[2] && box[1] < other[3] && other[1] < box[3];
      if (frame.contains(box[0], box[1]) && frame.contains(box[2], box[3]) && !taken.some(overlaps)) {
        taken.push(box);
        const style = kind === "means" ? "bold" : hollow ? "italic" : "normal";
        return [{ x, y, text, dx, dy, style, colour, ink, marker, size, angle: upright ? Math.PI / 2 : 0 }];
      }
    }
    return [];
  }

  listen() {
    byId("axes").addEventListener("change", (event) => this.turnTo(event.target.selectedIndex));
    byId("search").addEventListener("input", () => this.search());
    for (const box of document.querySelectorAll("#legend input")) {
      box.addEventListener("change", () => {
        for (const number of box.dataset.series.split(" ")) this.series[number].renderer.visible = box.checked;
        this.drawCurves();
        this.search();
      });
    }
    let pending;
    const relabel = () => {
      clearTimeout(pending);
      pending = setTimeout(() => this.drawLabels(), 60);
    };
    for (const range of [this.plot.x_range, this.plot.y_range]) {
      range.properties.start.change.connect(relabel);
      range.properties.end.change.connect(relabel);
    }
    this.plot.properties.inner_width.change.connect(relabel);
  }
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const descends = heading.ariaSort ? heading.ariaSort === "ascending" : heading.cellIndex > 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = descends ? "descending" : "ascending";
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: Number(text.replaceAll(",", "")) };
  });
  const { compare } = new Intl.Collator("en", { numeric: true });
  keyed.sort(
    (a, b) =>
      isNaN(a.number) - isNaN(b.number) ||
      (descends ? -1 : 1) * (isNaN(a.number) ? compare(a.text, b.text) : a.number - b.number),
  );
  body.append(...keyed.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("thead th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}

if (byId("map")) {
  const data = JSON.parse(byId("map-data").textContent);
  Bokeh.embed.embed_item(data.plot, "map").then(async (views) => {
    const [view] = views.roots;
    await view.ready;
    window.explorer = new Explorer(data, view);
    explorer.listen();
    explorer.turnTo(byId("axes").selectedIndex);
    byId("map").ariaBusy = "false";
  });
}
