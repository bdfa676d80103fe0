// The markers of all points, on a canvas under the drawing.

const ROUNDS = 8;
const CROWD = 10_000;

// Groups are dealt out in rounds, or the last would hide the others. `penFor` gives what paints a batch's marker.
function deal(layer, scene, view, ratio, penFor) {
  for (let round = 0; round < ROUNDS; round++) {
    for (const batch of layer.batches.filter(({ series }) => scene.isOn(series))) {
      const pen = penFor(batch);
      for (let at = round; at < batch.rows.length; at += ROUNDS) {
        const x = view.x(layer.x[batch.rows[at]]);
        const y = view.y(layer.y[batch.rows[at]]);
        if (view.holds([x, y])) pen(ratio * (x + view.left), ratio * (y + view.top));
      }
    }
  }
}

function shapePen(context, { series, colour }, radius, opacity) {
  const shape = new Path2D(SHAPES[series.shape]);
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 0.4, globalAlpha: opacity });
  return (x, y) => {
    context.setTransform(radius, 0, 0, radius, x, y);
    if (series.isHollow) context.stroke(shape);
    else context.fill(shape);
  };
}

// A crowd's markers are too small to have a shape, and far quicker to blend straight into the pixels.
function dotPen({ data, width }, { colour }, radius, opacity) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  const side = Math.round(1.8 * radius);
  return (x, y) => {
    const corner = Math.round(y - side / 2) * width + Math.round(x - side / 2);
    for (let row = 0; row < side; row++) {
      for (let at = 4 * (corner + row * width), end = at + 4 * side; at < end; at += 4) {
        data[at] += opacity * (red - data[at]);
        data[at + 1] += opacity * (green - data[at + 1]);
        data[at + 2] += opacity * (blue - data[at + 2]);
      }
    }
  };
}

function paint(canvas, scene, view) {
  const ratio = 2; // Sharp on most screens, and in print.
  [canvas.width, canvas.height] = [view.width * ratio, view.height * ratio];
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  for (const layer of scene.layers.filter((layer) => layer.drawsAll && (layer.kind !== "means" || layer.areStops))) {
    const growth = Math.max(view.zoom, 1) ** 0.3;
    const radius = ratio * Math.min(layer.radius * (layer.kind === "individuals" ? 1 : 0.8) * growth, 3.6);
    const opacity = Math.min(layer.opacity * growth, 0.75) * (scene.found.length ? 0.5 : 1);
    if (layer.x.length > CROWD) {
      const image = context.getImageData(0, 0, canvas.width, canvas.height);
      deal(layer, scene, view, ratio, (batch) => dotPen(image, batch, radius, opacity * batch.opacity));
      context.putImageData(image, 0, 0);
    } else {
      deal(layer, scene, view, ratio, (batch) => shapePen(context, batch, radius, opacity * batch.opacity));
    }
  }
}
