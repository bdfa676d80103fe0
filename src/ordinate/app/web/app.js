// The page holds no study. It sends what the user does, and shows the parts that the server draws.

import { Stage } from "./stage.js";

// A choice brings forward the map that shows its effect, or else the main one.
const MAP_OF = { segments: "segments", colour: "individuals", new_rows: "individuals", by: "map", waves: "map", analysis: "map" };
const part = (id) => document.getElementById(id);
// Where the user is looking is kept in the address, so that a reload comes back to it.
const view = new URLSearchParams(location.hash.slice(1));
const drawn = {};
const stage = new Stage(part("stage"), { send, onKey: undoByKey, view, remember });
let [version, listening, sending, unsent, uploading] = [null, null, Promise.resolve(), 0, null];
let isOpening = !view.has("step");

function remember(name, value) {
  view.set(name, value);
  history.replaceState(null, "", `#${view}`);
}

function look(name, value) {
  if (name === "search") view.delete("page");
  remember(name, value);
  listen(true);
}

// Ask for the state until no work is left. A newer call takes over from an older one.
async function listen(isStale) {
  listening?.abort();
  const { signal } = (listening = new AbortController());
  document.body.ariaBusy = true;
  try {
    for (let known = isStale ? "" : version; ; known = version) {
      const state = await (await fetch(`state?${view}&version=${known}`, { signal })).json();
      if (isOpening && state.landing) {
        isOpening = false;
        for (const name of ["search", "page", "edited", "unfolded", "map"]) view.delete(name);
        return look("step", state.landing);
      }
      show(state);
      if (!state.busy) return void (document.body.ariaBusy = Boolean(unsent || uploading));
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
  stage.show(state.report?.number);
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

// Requests go one after the other, so that they arrive in the order of the clicks.
function send(request, opens = false) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  [unsent, document.body.ariaBusy] = [unsent + 1, true];
  if (request.name in MAP_OF) remember("map", MAP_OF[request.name]);
  sending = sending.then(async () => {
    await fetch("act", options).catch(() => {}); // If the server is gone, listening will say so.
    [unsent, isOpening] = [unsent - 1, isOpening || opens];
    listen(true);
  });
  return sending;
}

async function upload(slot, files) {
  const [batch, stop] = [Date.now(), new AbortController()];
  document.body.ariaBusy = true;
  try {
    for (const [at, file] of files.entries()) {
      uploading = { stop, state: { task: `Copying ${file.name}`, share: at / files.length } };
      showWork(uploading.state);
      const name = encodeURIComponent(file.webkitRelativePath || file.name);
      const response = await fetch(`upload/${batch}?name=${name}`, { method: "PUT", body: file, signal: stop.signal });
      if (!response.ok) return;
    }
    await send({ action: "open", name: slot, batch }, slot === "table");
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
  return { edits: rows.map(([answer, text, aside, without]) => [answer, aside.checked ? "" : text.value.trim() || null, without.checked]) };
}

function undoByKey(event) {
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || event.target.matches("[data-is-typed]")) return;
  event.preventDefault();
  send({ action: event.shiftKey ? "redo" : "undo" });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if (data.view) {
    isOpening = false;
    look(data.view, button.value);
  } else if (data.download) download(data.download);
  else if (data.copy) navigator.clipboard.writeText(part(data.copy).textContent).then(() => (button.textContent = "Copied"));
  else if (data.action === "cancel" && uploading) uploading.stop.abort();
  else if (data.action) send({ ...data, value: button.value }, "opens" in data);
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("input:not([type=checkbox], [type=file]), [data-answer] input")) target.dataset.isTyped = "";
  if (target.dataset.view) look(target.dataset.view, target.value);
});

function commit(control) {
  if (!control.dataset.action || control.closest("[data-is-redrawn]")) return;
  delete control.dataset.isTyped;
  send({ ...control.dataset, value: valueOf(control) });
  if (control.dataset.action === "add") control.value = "";
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.slot && target.files.length) upload(target.dataset.slot, [...target.files]).then(() => (target.value = ""));
  commit(target);
});

// The browser reports no change for what was typed before a redraw.
document.addEventListener("keyup", ({ target, key }) => key === "Enter" && target.matches("[data-is-typed]") && commit(target));
document.addEventListener("focusout", ({ target }) => document.hasFocus() && target.matches("[data-is-typed]") && commit(target));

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
