// The map as it stands, as a file with its title, legend and caption.

function wrapped(text, font, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && widthOf(longer, font) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

function wholePicture(drawing, canvas) {
  const { scene, view } = drawing;
  const text = (words, x, y, font, fill = INK) => svg("text", { x, y, fill, style: `font: ${font} ${FONT}` }, words);
  const legend = legendLines(scene).filter(({ series }) => !series || scene.isOn(series));
  const width = view.width + 56 + Math.max(...legend.map((line) => widthOf(line.text, "bold 13px")), 0);
  const title = wrapped(scene.title, "bold 17px", width - 24);
  const caption = wrapped(drawing.caption(), "12px", width - 24);
  const top = 18 + 22 * title.length;
  const bottom = top + Math.max(view.height, 18 * legend.length + 8);
  const height = bottom + 17 * caption.length + 14;
  return svg(
    "svg",
    { width: Math.ceil(width), height, "font-family": FONT },
    svg("rect", { width: "100%", height: "100%", fill: "#fff" }),
    title.map((line, at) => text(line, 12, 28 + 22 * at, "bold 17px")),
    svg(
      "g",
      { transform: `translate(10 ${top})` },
      svg("image", { href: canvas.toDataURL(), width: view.width, height: view.height }),
      drawing.elements(),
      legend.map(({ text: words, icon }, at) =>
        svg("g", { transform: `translate(${view.width + 12} ${4 + 18 * at})` }, icon, text(words, icon ? 22 : 0, 12, icon ? "13px" : "bold 13px")),
      ),
    ),
    caption.map((line, at) => text(line, 12, bottom + 14 + 17 * at, "12px", MUTED)),
  );
}

async function save(drawing, canvas, name, format) {
  const source = new XMLSerializer().serializeToString(wholePicture(drawing, canvas));
  let href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
  if (format === "png") {
    const image = html("img", { src: href });
    await image.decode();
    const copy = html("canvas", { width: 2 * image.width, height: 2 * image.height });
    copy.getContext("2d").drawImage(image, 0, 0, copy.width, copy.height);
    href = copy.toDataURL();
  }
  html("a", { href, download: `${name}.${format}` }).click();
}
