// What the mouse, fingers and keys do to a map. A bare wheel and one finger go on scrolling the page.

function listenToMouse(explorer, pixelOf) {
  const { frame, view } = explorer;
  let drag = null;
  const onMouse = (type, handle) => frame.addEventListener(type, (event) => event.pointerType !== "touch" && handle(event));
  onMouse("pointerdown", (event) => {
    if (event.button) return;
    drag = { start: pixelOf(event), last: pixelOf(event), isBox: event.shiftKey };
    drag.label = !drag.isBox && explorer.drawing.labels.find(({ box }) => !gap(box, drag.start));
    frame.setPointerCapture(event.pointerId);
  });
  onMouse("pointermove", (event) => {
    const pixel = pixelOf(event);
    if (!drag) return explorer.pointAt(pixel, 16);
    if (drag.isBox) explorer.outline(drag.start, pixel);
    else if (drag.label) explorer.moveLabel(drag.label, pixel.map((value, axis) => value - drag.start[axis]));
    else explorer.change(() => view.drag(pixel.map((value, axis) => value - drag.last[axis])));
    drag.last = pixel;
  });
  onMouse("pointerup", () => {
    const isBox = drag?.isBox && gap([...drag.start, 0, 0], drag.last) > 8;
    if (drag?.label && gap([...drag.start, 0, 0], drag.last) > 2) explorer.dropLabel(drag.label.point);
    if (isBox) explorer.change(() => view.frame([drag.start, drag.last], 0, 100));
  });
  onMouse("lostpointercapture", () => (drag = null));
  onMouse("pointerleave", () => explorer.read(null));
  const zoom = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    explorer.change(() => view.magnify(Math.exp(clamp(-pixels / 200, -0.4, 0.4)), pixelOf(event)));
  };
  frame.addEventListener("wheel", zoom, { passive: false });
}

function listenToFingers(explorer, pixelOf) {
  const { frame, view } = explorer;
  let before = null;
  const pinch = (event) => {
    if (event.touches.length !== 2) return (before = null);
    if (event.cancelable) event.preventDefault();
    const [[x0, y0], [x1, y1]] = [...event.touches].map(pixelOf);
    const now = { middle: [(x0 + x1) / 2, (y0 + y1) / 2], span: Math.hypot(x1 - x0, y1 - y0) || 1 };
    if (before && event.type === "touchmove") {
      explorer.change(() => {
        view.drag(now.middle.map((value, axis) => value - before.middle[axis]));
        view.magnify(now.span / before.span, now.middle);
      });
    }
    before = now;
  };
  for (const type of ["touchstart", "touchmove"]) frame.addEventListener(type, pinch, { passive: false });
  frame.addEventListener("click", (event) => explorer.pointAt(pixelOf(event), 26));
}

function listenToKeys(explorer) {
  const { frame, view } = explorer;
  const moves = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };
  const buttons = { "+": "in", "=": "in", "-": "out", 0: "reset" };
  const steps = { n: 1, p: -1 };
  frame.addEventListener("keydown", (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in moves && event.shiftKey) explorer.nudgeLabel(moves[key].map((step) => -step / 6));
    else if (key in moves) explorer.change(() => view.drag(moves[key]));
    else if (key in buttons) explorer.press(buttons[key]);
    else if (key.toLowerCase() in steps) explorer.step(steps[key.toLowerCase()]);
    else if (key === "Escape") explorer.read(null);
    else return;
    event.preventDefault();
  });
  frame.addEventListener("blur", () => explorer.read(null));
}

function listenToGestures(explorer) {
  const pixelOf = ({ clientX, clientY }) => {
    const corner = explorer.frame.getBoundingClientRect();
    return [clientX - corner.x - explorer.view.left, clientY - corner.y - explorer.view.top];
  };
  listenToMouse(explorer, pixelOf);
  listenToFingers(explorer, pixelOf);
  listenToKeys(explorer);
}
