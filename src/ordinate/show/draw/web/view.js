// What part of a map is in its frame. One scale serves both axes, so their units cannot come apart.

class View {
  show(scene) {
    [this.isLine, this.extent] = [scene.isLine, scene.plane.extent];
    // The rows of labels beside a line, in pixels above it and below.
    const labelled = [...scene.needed, ...scene.wanted];
    const depths = (side) => labelled.filter(({ layer }) => layer.side === side).map(({ text }) => widthOf(text, "bold 14px") + 30);
    this.rows = [1, -1].map((side) => (scene.layers.some((layer) => layer.side === side) ? Math.max(170, ...depths(side)) : 15));
    this.reset();
  }

  reset() {
    const [low, high] = this.extent;
    [this.centre, this.zoom] = [[0, 1].map((axis) => (low[axis] + high[axis]) / 2), 1];
    // Whether the reader has chosen what lies in the middle.
    this.isAimed = false;
  }

  resize(width, tallest) {
    const [low, high] = this.extent;
    const [across, up] = [0, 1].map((axis) => high[axis] - low[axis] || Number.MIN_VALUE);
    [this.left, this.top, this.width] = [this.isLine ? 8 : 58, 4, Math.max(width, 200)];
    this.inner = [this.width - this.left - 12, 0];
    const room = [Math.min(0.09 * this.inner[0], 70), 28];
    const fitting = (this.inner[0] - 2 * room[0]) / across;
    this.inner[1] = this.isLine
      ? this.rows[0] + Math.max(this.rows[1], 90 * -low[1] + 20)
      : Math.round(clamp(fitting * up + 2 * room[1], 340, Math.max(Math.min(tallest, 1.5 * this.inner[0]), 260)));
    this.height = this.top + this.inner[1] + 44;
    this.fit = Math.min(fitting, this.isLine ? Infinity : (this.inner[1] - 2 * room[1]) / up, 1e300);
  }

  get scale() {
    return this.fit * this.zoom;
  }

  // In pixels from the frame's upper left corner.
  x(value) {
    return this.inner[0] / 2 + (value - this.centre[0]) * this.scale;
  }

  y(value) {
    return this.isLine ? this.rows[0] - 90 * value : this.inner[1] / 2 - (value - this.centre[1]) * this.scale;
  }

  at([x, y]) {
    return [this.x(x), this.y(y)];
  }

  holds([x, y], margin = 0) {
    return x >= margin && y >= margin && x <= this.inner[0] - margin && y <= this.inner[1] - margin;
  }

  move([across, down]) {
    this.centre = [this.centre[0] - across / this.scale, this.centre[1] + down / this.scale];
  }

  get middle() {
    return this.inner.map((length) => length / 2);
  }

  drag(by) {
    this.move(by);
    this.isAimed = true;
  }

  // Zoom in around one of these pixels, which so stays in view: the one that keeps the most others in view too or,
  // once the reader has aimed, the one nearest the middle.
  approach(pixels, times) {
    const away = (pixel) => gap([...this.middle, 0, 0], pixel);
    const byDistance = [...pixels].sort((a, b) => away(a) - away(b));
    const seen = byDistance.filter((pixel) => this.holds(pixel, 10));
    if (!seen.length) return pixels.length && this.frame([byDistance[0]], 0, times);
    const kept = ([x0, y0]) => seen.filter(([x, y]) => this.holds([x0 + times * (x - x0), y0 + times * (y - y0)], 10)).length;
    const counts = this.isAimed ? [1] : seen.map(kept);
    this.magnify(times, seen[counts.indexOf(Math.max(...counts))]);
  }

  magnify(times, around = this.middle) {
    const offset = around.map((value, axis) => this.inner[axis] / 2 - value);
    this.move(offset);
    this.zoom = clamp(this.zoom * times, 0.01, 1e5);
    this.move(offset.map((value) => -value));
  }

  // Centre these pixels, as large as fits but no more than `most` times as large as now.
  frame(pixels, margin, most) {
    const times = [0, 1].map((axis) => {
      const values = pixels.map((pixel) => pixel[axis]).sort((a, b) => a - b);
      const [low, high] = [values[0], values.at(-1)];
      this.move([0, 1].map((own) => (own === axis ? this.inner[axis] / 2 - (low + high) / 2 : 0)));
      return axis && this.isLine ? most : (this.inner[axis] - 2 * margin) / (high - low);
    });
    this.magnify(Math.min(...times, most));
    this.isAimed = true;
  }

  // Round values within the frame, at the same step on both axes.
  ticks(axis) {
    const rough = 70 / this.scale;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((times) => times * power >= 0.8 * rough);
    const reach = this.inner[axis] / 2 / this.scale;
    const [first, last] = [Math.ceil((this.centre[axis] - reach) / step), Math.floor((this.centre[axis] + reach) / step)];
    return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
  }
}
