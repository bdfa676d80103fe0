// A map and its controls. The controls hold the state, so the two agree whatever the browser restores.

const ZOOM = 1.5;

class Explorer {
  constructor(figure) {
    const part = (selector) => figure.querySelector(selector);
    Object.assign(this, { figure, part, frame: part(".frame"), view: new View(), current: null });
    this.scene = new Scene(JSON.parse(part("script").textContent));
    part(".legend").append(...legendEntries(this.scene, () => this.draw()));
    [part(".still").hidden, part(".live").hidden] = [true, false];
    this.turn();

    part("select").addEventListener("change", () => this.turn());
    addEventListener("pageshow", () => setTimeout(() => this.isStale() && this.turn()));
    part("[type=search]").addEventListener("input", () => this.search());
    part("[type=search]").addEventListener("keydown", (event) => event.key === "Enter" && this.step(1));
    part(".buttons").addEventListener("click", (event) => event.target.name && this.press(event.target.name));
    new ResizeObserver(() => this.frame.clientWidth !== this.view.width && this.change(() => this.fit())).observe(this.frame);
    listenToGestures(this);
  }

  isStale() {
    const plane = this.scene.planes[this.part("select").selectedIndex];
    return plane !== this.scene.plane || this.searched !== this.part("[type=search]").value;
  }

  fit() {
    const taken = frameElement ? 180 : 110; // The app has tabs above its map.
    this.view.resize(this.frame.clientWidth, Math.min(innerHeight - taken, 760));
  }

  turn() {
    this.scene.turnTo(this.part("select").selectedIndex);
    if (this.figure.id === "map") followAxes(this.scene.plane.dims);
    this.view.show(this.scene);
    this.fit();
    this.search();
  }

  search() {
    this.searched = this.part("[type=search]").value;
    this.scene.search(this.searched);
    const { found } = this.scene;
    const marked = found.length > MOST_FOUND ? `, the first ${MOST_FOUND} marked` : "";
    this.part(".matches").textContent = this.searched.trim() ? `${counted(found.length)} found${marked}` : "";
    this.current = null;
    this.bringIntoView(found.slice(0, MOST_FOUND));
    this.draw();
  }

  bringIntoView(points) {
    const pixels = points.map((point) => this.view.at(point.xy));
    if (!pixels.every((pixel) => this.view.holds(pixel, 10))) this.view.frame(pixels, 50, 1);
    const lowest = Math.max(...points.map((point) => this.view.y(point.xy[1]))) + this.frame.getBoundingClientRect().top;
    if (lowest + 40 > innerHeight) scrollBy(0, lowest + 40 - innerHeight);
  }

  press(button) {
    if (button === "png" || button === "svg") save(this.drawing, this.part("canvas"), this.figure.id, button);
    else if (button === "reset") this.change(() => this.view.reset());
    else if (button === "in" && !this.focus()) this.change(() => this.view.approach(this.drawing.landmarks(), ZOOM));
    else this.change(() => this.view.magnify(button === "in" ? ZOOM : 1 / ZOOM, this.focus()));
  }

  // What a zoom keeps in place: the point that is being read or sought, if it is in view.
  focus() {
    const point = this.current ?? (this.scene.found.length === 1 && this.scene.found[0]);
    return point && this.view.holds(this.view.at(point.xy)) ? this.view.at(point.xy) : undefined;
  }

  // Read the next point: of those found, or else of all.
  step(by) {
    const { scene } = this;
    const points = scene.found.length ? scene.found : scene.inOrder().filter((point) => scene.isOn(point.series));
    const at = points.indexOf(this.current);
    this.current = points.at(at < 0 ? Math.min(by, 0) : (at + by) % points.length);
    if (this.current) this.bringIntoView([this.current]);
    this.draw();
  }

  // Gestures come faster than a crowd can be drawn, so they share one drawing a frame.
  change(action) {
    action();
    this.pending ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { view, part } = this;
    cancelAnimationFrame(this.pending);
    this.pending = 0;
    this.drawing = new Drawing(this.scene, view);
    paint(part("canvas"), this.scene, view);
    this.overlay = svg("svg", { x: view.left, y: view.top, width: view.inner[0], height: view.inner[1] });
    part(".frame > svg").setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
    part(".frame > svg").replaceChildren(...this.drawing.elements(), this.overlay);
    part(".caption").textContent = this.drawing.caption();
    this.read(this.current);
  }

  // Move a label by some pixels from where it stood. It is kept as an offset in points, which holds at any zoom.
  moveLabel({ point, box, anchor }, [across, down]) {
    const offset = [(box[0] + across - anchor[0]) / PIXELS, (anchor[1] - box[1] - down) / PIXELS];
    this.change(() => this.scene.plane.offsets.set(point, offset.map(Math.round)));
  }

  // Whoever shows this page may keep the label's place.
  dropLabel(point) {
    const detail = { label: this.scene.keyOf(point), offset: this.scene.plane.offsets.get(point) };
    if (detail.offset) this.figure.dispatchEvent(new CustomEvent("labelmoved", { detail, bubbles: true }));
  }

  nudgeLabel(step) {
    const label = this.drawing.labels.find(({ point }) => point === this.current);
    if (!label) return;
    this.moveLabel(label, step);
    this.dropLabel(label.point);
  }

  pointAt(pixel, reach) {
    const point = this.view.holds(pixel) ? this.drawing.pointAt(pixel, reach) : null;
    if (point !== this.current) this.read(point);
  }

  // Ring a point, and give its figures beside it, within the frame and the window.
  read(point) {
    const { view, drawing } = this;
    const tip = this.part(".tip");
    this.current = point && view.holds(view.at(point.xy)) ? point : null;
    const lines = this.current?.lines(this.scene.plane.dims) ?? [];
    tip.replaceChildren(...lines.map((line, at) => html(at ? "span" : "b", {}, line)));
    this.overlay.replaceChildren();
    if (!this.current) return;
    const hasNewRegion = point.region && !drawing.regioned.includes(point);
    filled(this.overlay, {}, [hasNewRegion && drawing.region(point), drawing.marker(point), drawing.ring(point)]);
    const [x, y] = [view.x(point.xy[0]) + view.left, view.y(point.xy[1]) + view.top];
    const fitsAbove = y - tip.offsetHeight - 16 > Math.max(-this.frame.getBoundingClientRect().top, 0);
    tip.style.left = `${clamp(x - tip.offsetWidth / 2, 0, view.width - tip.offsetWidth)}px`;
    tip.style.top = `${fitsAbove ? y - tip.offsetHeight - 16 : y + 16}px`;
  }

  outline([x0, y0], [x1, y1]) {
    const corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]];
    this.overlay.replaceChildren(polyline(corners, { stroke: INK, "stroke-dasharray": "4 3" }));
  }
}

for (const figure of document.querySelectorAll("figure.map")) figure.explorer = new Explorer(figure);
