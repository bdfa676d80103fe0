// The study's own report, in a frame. In the window a map comes first, and what is done to it changes the study.

const STYLE = `
  body { padding-top: 0; }
  h1 { display: none; }
  figure { margin-top: 12px; }
  figure h3 { margin: 0 160px 6px 0; }
  .way-down { position: absolute; top: 12px; right: 24px; font: inherit; font-size: 14px; color: #0069a5; background: none; border: 0; cursor: pointer; }
  nav { padding-top: 14px; }
  nav.controls { gap: 2px; }
  nav.controls [aria-pressed=true] { color: #fff; background: #0069a5; border-color: #0069a5; }`;

const mapsOf = (report) => [...report.querySelectorAll("figure.map")];

export class Stage {
  // `page` has `send` for a request, `onKey` for the keys that the window answers, and the `view` with `remember`.
  constructor(element, page) {
    Object.assign(this, { element, page });
  }

  // The next report loads behind the present one, so that the map never blinks.
  show(number) {
    const stage = this.element;
    if (number === undefined) return stage.replaceChildren();
    if (stage.hidden || stage.lastChild?.dataset.number === String(number)) return;
    for (const overtaken of stage.querySelectorAll(".loading")) overtaken.remove();
    const frame = Object.assign(document.createElement("iframe"), { title: "The result", className: "loading", src: `report?${number}` });
    frame.dataset.number = number;
    frame.addEventListener("load", async () => {
      await this.release;
      if (!frame.isConnected) return;
      const earlier = frame.previousSibling;
      this.adopt(frame.contentDocument);
      frame.className = "";
      if (earlier) this.carryOver(earlier, frame);
    });
    stage.append(frame);
  }

  adopt(report) {
    const [maps, { send, view }] = [mapsOf(report), this.page];
    report.head.append(Object.assign(report.createElement("style"), { textContent: STYLE }));
    // A new report would take a label out of the hand that is dragging it, so it waits.
    report.addEventListener("pointerdown", () => {
      this.release = new Promise((done) => ["pointerup", "pointercancel", "pointerleave"].forEach((end) => report.addEventListener(end, done, { once: true })));
    });
    report.addEventListener("keydown", this.page.onKey);
    report.addEventListener("labelmoved", ({ detail }) => send({ action: "add", name: "label_at", value: `${detail.label}=${detail.offset}` }));
    for (const map of maps) {
      map.querySelector("select").addEventListener("change", () => send({ action: "set", name: "dims", value: map.explorer.scene.plane.dims.join() }));
    }
    if (!maps.length) return;
    report.body.prepend(this.wayDown(report));
    if (maps.length > 1) report.body.prepend(this.tabs(report, maps));
    this.lead(maps.find(({ id }) => id === view.get("map")) || maps[0]);
  }

  // The map fills the screen, and nothing else would show that the finding is below it.
  wayDown(report) {
    const button = Object.assign(report.createElement("button"), { textContent: "Read the finding \u2193", className: "way-down" });
    button.addEventListener("click", () => report.querySelector("header").scrollIntoView({ behavior: "smooth" }));
    return button;
  }

  tabs(report, maps) {
    const tabs = Object.assign(report.createElement("nav"), { className: "controls", ariaLabel: "Maps" });
    for (const map of maps) {
      const title = map.id === "map" ? "Main map" : map.id[0].toUpperCase() + map.id.slice(1).replace("_", " ");
      const tab = Object.assign(report.createElement("button"), { textContent: title, value: map.id });
      tabs.appendChild(tab).addEventListener("click", () => {
        this.page.remember("map", map.id);
        this.lead(map);
      });
    }
    return tabs;
  }

  // The map goes above the finding, and the one that stood there goes below it.
  lead(map) {
    const header = map.ownerDocument.querySelector("header");
    if (header.previousElementSibling?.matches("figure")) header.after(header.previousElementSibling);
    header.before(map);
    for (const tab of map.ownerDocument.querySelectorAll("nav button")) tab.ariaPressed = tab.value === map.id;
  }

  // The reader keeps their place, and their zoom and their point if the axes are the same.
  carryOver(earlier, frame) {
    const [before, after] = [earlier, frame].map((one) => mapsOf(one.contentDocument)[0]);
    const [old, now] = [before?.id === after?.id ? before?.explorer : null, after?.explorer];
    const hasFocus = document.activeElement === earlier;
    if (old && now && String(old.scene.plane.titles) === String(now.scene.plane.titles)) {
      if (old.view.zoom !== 1 || old.view.isAimed) Object.assign(now.view, { centre: old.view.centre, zoom: old.view.scale / now.view.fit });
      const at = old.scene.layers.indexOf(old.current?.layer);
      now.current = now.scene.layers[at]?.point(old.current.row) ?? null;
      now.draw();
    }
    frame.contentWindow.scrollTo(0, old ? earlier.contentWindow.scrollY : 0);
    earlier.remove();
    if (hasFocus) now?.frame.focus({ preventScroll: true });
  }
}
