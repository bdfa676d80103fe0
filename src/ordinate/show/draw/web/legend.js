// The lines of a legend, for the page and for a saved picture alike.

// Each is a heading, or has a picture of 16 pixels a side. That of a series has the series too.
function legendLines(scene) {
  const icon = (series) =>
    series.shape === "arrow"
      ? polyline([[0, 8], [16, 8]], { stroke: series.colour, "stroke-width": 1.3, ...dashes(series) })
      : marker(series, [8, 8], 4.6);
  const scale = ({ title, limits: [low, high], shades }) => [
    { text: title },
    ...(high > low ? [1, 0.75, 0.5, 0.25, 0] : [0]).map((share) => ({
      text: rounded(low + share * (high - low), Math.min(3 + Math.max(Math.log10(Math.abs(high) / (high - low)) | 0, 0), 12)),
      icon: svg("rect", { width: 16, height: 16, fill: shades[Math.round(share * (shades.length - 1))] }),
    })),
  ];
  return [
    ...scene.legend.flatMap(({ heading, entries }) => [
      ...(heading ? [{ text: heading }] : []),
      ...entries.map((at) => scene.series[at]).map((series) => ({ text: series.name, icon: icon(series), series })),
    ]),
    ...scene.layers.filter((layer) => layer.gradient).flatMap((layer) => scale(layer.gradient)),
  ];
}

// The entries of the page's legend. `changed` is called when the reader switches a series on or off.
function legendEntries(scene, changed) {
  return legendLines(scene).map(({ text, icon, series }) => {
    if (!icon) return html("b", {}, text);
    const box = series && html("input", { type: "checkbox", checked: "", autocomplete: "off" });
    box?.addEventListener("change", () => {
      series.isOff = !box.checked;
      changed();
    });
    return html("label", {}, box, svg("svg", { width: 16, height: 16 }, icon), text);
  });
}
