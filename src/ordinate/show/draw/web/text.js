// The page's sentences follow the axes of its main map.

function followAxes(dims) {
  for (const element of document.querySelectorAll("[data-by-axes]")) {
    element.textContent = JSON.parse(element.dataset.byAxes)[dims.join(" and ")];
    element.hidden = !element.textContent;
  }
  const section = document.getElementById("axes");
  const [drawn, others] = [section.querySelector(".drawn"), section.querySelector(".others")];
  const places = JSON.parse(section.dataset.places);
  const readings = [...section.querySelectorAll("[data-dim]")].sort((a, b) => a.dataset.dim - b.dataset.dim);
  for (const reading of readings) {
    const words = places.drawn[dims.indexOf(Number(reading.dataset.dim))] ?? places.others;
    reading.querySelectorAll(".place").forEach((place, end) => (place.textContent = words[end]));
  }
  others.append(...readings);
  drawn.append(...dims.flatMap((dim) => readings.filter((reading) => Number(reading.dataset.dim) === dim)));
}
