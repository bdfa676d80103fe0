// The page holds no study. It sends what the user does, and shows the parts that the server draws.

const part = (id) => document.getElementById(id);
// Where the user is looking is kept in the address, so that a reload comes back to it.
const view = new URLSearchParams(location.hash.slice(1));
const drawn = {};
let [version, listening, sending, uploading] = [null, null, Promise.resolve(), null];
let isOpening = !view.has("step");

function look(name, value) {
  view.set(name, value);
  if (name === "search") view.delete("page");
  history.replaceState(null, "", `#${view}`);
  listen(true);
}

// Ask for the state until no work is left. A newer call takes over from an older one.
async function listen(isStale) {
  listening?.abort();
  const { signal } = (listening = new AbortController());
  try {
    for (let known = isStale ? "" : version; ; known = version) {
      const state = await (await fetch(`state?${view}&version=${known}`, { signal })).json();
      if (isOpening && state.landing) {
        isOpening = false;
        return look("step", state.landing);
      }
      show(state);
      if (!state.busy) return;
    }
  } catch (error) {
    if (!signal.aborted) part("gone").hidden = false;
  }
}

function show(state) {
  version = state.version;
  for (const [id, html] of Object.entries(state.parts ?? {})) if (drawn[id] !== html) redraw(part(id), (drawn[id] = html));
  showWork(uploading?.state ?? state.busy);
  part("stage").hidden = !part("screen").querySelector("aside");
  part("stage").classList.toggle("stale", !state.report?.isCurrent && !state.busy);
  showReport(state.report?.number);
}

function showWork(work) {
  const [busy, bar] = [part("busy"), part("busy").querySelector("progress")];
  busy.hidden = !work;
  busy.firstChild.textContent = work?.task ?? "";
  if (work?.share) bar.value = work.share;
  else bar.removeAttribute("value");
}

// The server has escaped every word of the user's. What is unfolded, scrolled, focused or half typed stays so.
function redraw(element, html) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const unfolded = [...element.querySelectorAll("details[open]")].map(({ id }) => id);
  const typed = [...element.querySelectorAll("input[data-is-typed]")];
  const scrolled = element.querySelector("aside")?.scrollTop;
  // A field that is removed while it has the focus would report a change.
  element.dataset.isRedrawn = "";
  element.innerHTML = html;
  delete element.dataset.isRedrawn;
  for (const id of unfolded) part(id)?.setAttribute("open", "");
  for (const old of typed) part(old.id)?.replaceWith(old);
  element.querySelector("aside")?.scrollTo(0, scrolled);
  if (focused) (part(focused.id) ?? part(`step-${view.get("step")}`))?.focus({ preventScroll: true });
}

// The next report loads behind the present one, so that the map never blinks.
function showReport(number) {
  const stage = part("stage");
  if (number === undefined) return stage.replaceChildren();
  if (stage.hidden || stage.lastChild?.dataset.number === String(number)) return;
  for (const overtaken of stage.querySelectorAll(".loading")) overtaken.remove();
  const frame = Object.assign(document.createElement("iframe"), { title: "The result", className: "loading", src: `report?${number}` });
  frame.dataset.number = number;
  frame.addEventListener("load", () => {
    const earlier = frame.previousSibling;
    adopt(frame.contentDocument);
    frame.className = "";
    if (earlier) carryOver(earlier, frame);
  });
  stage.append(frame);
}

// In the window the map comes first, and what is done to it changes the study.
function adopt(report) {
  const map = report.getElementById("map");
  report.addEventListener("keydown", undoByKey);
  report.addEventListener("labelmoved", ({ detail }) => send({ action: "add", name: "label_at", value: `${detail.label}=${detail.offset}` }));
  if (!map) return;
  report.querySelector("h1").hidden = true;
  report.body.prepend(map);
  Object.assign(report.body.style, { paddingTop: 0, maxWidth: "1300px" });
  map.querySelector("select").addEventListener("change", () => send({ action: "set", name: "dims", value: map.explorer.scene.plane.dims.join() }));
}

// The reader keeps their place, and their zoom and their point if the axes are the same.
function carryOver(earlier, frame) {
  const [old, now] = [earlier, frame].map((one) => one.contentDocument.getElementById("map")?.explorer);
  const hasFocus = document.activeElement === earlier;
  if (old && now && String(old.scene.plane.titles) === String(now.scene.plane.titles)) {
    if (old.view.zoom !== 1 || old.view.isAimed) Object.assign(now.view, { centre: old.view.centre, zoom: old.view.scale / now.view.fit });
    const at = old.scene.layers.indexOf(old.current?.layer);
    now.current = now.scene.layers[at]?.point(old.current.row) ?? null;
    now.draw();
  }
  frame.contentWindow.scrollTo(0, earlier.contentWindow.scrollY);
  earlier.remove();
  if (hasFocus) now?.frame.focus({ preventScroll: true });
}

// Requests go one after the other, so that they arrive in the order of the clicks.
function send(request) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  sending = sending.then(() => fetch("act", options)).catch(() => {}).then(() => void listen(true));
  return sending;
}

async function upload(slot, files) {
  const [batch, stop] = [Date.now(), new AbortController()];
  try {
    for (const [at, file] of files.entries()) {
      uploading = { stop, state: { task: `Copying ${file.name}`, share: at / files.length } };
      showWork(uploading.state);
      const name = encodeURIComponent(file.webkitRelativePath || file.name);
      const response = await fetch(`upload/${batch}?name=${name}`, { method: "PUT", body: file, signal: stop.signal });
      if (!response.ok) return;
    }
    await send({ action: "open", name: slot, batch });
    isOpening = slot === "table";
  } catch (error) {
    // The user has cancelled it, or the server has refused it and says why.
  } finally {
    uploading = null;
    listen(true);
  }
}

async function download(name) {
  const coming = fetch(`download/${name}`);
  setTimeout(listen, 150, true);
  const response = await coming;
  listen(true);
  if (!response.ok) return;
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  return control.selectedOptions?.[0].hasAttribute("data-switch") ? control.value === "true" : control.value;
}

function fieldsOf(form) {
  if (form.dataset.action === "set") return { value: [...form.elements.value].map((input) => input.value.trim() || input.placeholder) };
  if (form.dataset.action !== "answers") return Object.fromEntries(new FormData(form));
  const rows = [...form.querySelectorAll("[data-answer]")].map((row) => [row.dataset.answer, ...row.querySelectorAll("input")]);
  const changed = rows.filter(([, text, aside]) => aside.checked || text.value.trim());
  return {
    new: Object.fromEntries(changed.map(([answer, text, aside]) => [answer, aside.checked ? "" : text.value.trim()])),
    without: rows.filter(([, , , without]) => without.checked).map(([answer]) => answer),
  };
}

function undoByKey(event) {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.matches("[data-is-typed]")) return;
  event.preventDefault();
  send({ action: event.shiftKey ? "redo" : "undo" });
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if (data.view) {
    isOpening = false;
    look(data.view, button.value);
  } else if (data.download) download(data.download);
  else if (data.copy) navigator.clipboard.writeText(part(data.copy).textContent).then(() => (button.textContent = "Copied"));
  else if (data.action === "cancel" && uploading) uploading.stop.abort();
  else if (data.action) {
    await send({ ...data, value: button.value });
    if ("opens" in data) [isOpening] = [true, listen(true)];
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("input:not([type=checkbox], [type=file])")) target.dataset.isTyped = "";
  if (target.dataset.view) look(target.dataset.view, target.value);
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-is-redrawn]")) return;
  if (target.dataset.slot && target.files.length) upload(target.dataset.slot, [...target.files]).then(() => (target.value = ""));
  if (!target.dataset.action) return;
  delete target.dataset.isTyped;
  send({ ...target.dataset, value: valueOf(target) });
  if (target.dataset.action === "add") target.value = "";
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  send({ ...form.dataset, ...fieldsOf(form) });
  for (const input of form.elements) delete input.dataset.isTyped;
  if (form.dataset.action === "answers") look("edited", "");
  if (form.dataset.action === "filter") form.reset();
});

document.addEventListener("keydown", undoByKey);
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) upload("table", [...event.dataTransfer.files]);
});
document.addEventListener("visibilitychange", () => document.hidden || listen(false));
listen(true);
