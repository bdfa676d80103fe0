// Making elements. Users' text only ever becomes a text node.

const FONT = "system-ui, sans-serif";
const [INK, MUTED, GREY, FAINT] = ["#222222", "#666666", "#a3a9b0", "#d5d8dc"];
// Outlines of about the area of a unit circle.
const SHAPES = {
  circle: "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0-1 0Z",
  plus: "M-.4-1.2H.4V-.4H1.2V.4H.4V1.2H-.4V.4H-1.2V-.4H-.4Z",
  star: "M0-1.5L.4-.5 1.4-.45 .6.25 .9 1.2 0 .65-.9 1.2-.6.25-1.4-.45-.4-.5Z",
  triangle: "M0-1.2L1.15.9H-1.15Z",
  square: "M-.88-.88H.88V.88H-.88Z",
  diamond: "M0-1.2L1.2 0 0 1.2-1.2 0Z",
  arrow: "M0 0L-1.8.65V-.65Z",
};

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (name, attributes, ...children) => filled(document.createElement(name), attributes, children);
const svg = (name, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, font) {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(text).width;
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const counted = (count) => count.toLocaleString("en");
const rounded = (value, digits) => String(Number(value.toPrecision(digits))).replace("-", "\u2212");

function marker(series, [x, y], radius, colour = series.colour, edge = "#fff", turn = 0) {
  const isHollow = series.isHollow && series.shape !== "arrow";
  return svg("path", {
    class: "marker",
    d: SHAPES[series.shape],
    transform: `translate(${x} ${y}) rotate(${turn}) scale(${radius * (isHollow ? 0.85 : 1)})`,
    fill: isHollow ? "#fff" : colour,
    stroke: isHollow ? colour : edge,
    "stroke-width": (edge === "#fff" && !isHollow ? 0.5 : 1.4) / radius,
  });
}
