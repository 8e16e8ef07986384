// Every link and form works without this file. It searches as you type, applies changes in place, and adds the keys.

const one = (selector, within = document) => within?.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const focusedRow = () => document.activeElement?.closest("[data-row]");
const TYPING_PAUSE = 120;
const NOTICE_TIME = 8000;
const COMMON = /^(the|and|for|are|was|how|why|what|when|where|which|who|does|with|that|this|our|can|not|from)$/i;
const stem = (word) => word.replace(/(?<=.{4})(ies|ied|ing|ed|es|s)$/i, "");

// Talking to the server

class Refused extends Error {}

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) {
    throw new Refused(one("[data-problem]", page)?.dataset.problem ?? `The server answered ${response.status}.`);
  }
  return { page, address: response.url };
}

function complain(error) {
  if (error.name === "AbortError") return;
  const toast = Object.assign(document.createElement("div"), { className: "toast failed" });
  toast.textContent = error instanceof Refused ? error.message : "Pensyve does not answer. Is it still running?";
  notify([toast]);
}

let noticeTimer;
function notify(nodes) {
  const notice = one("#notice");
  notice.replaceChildren(...nodes);
  clearTimeout(noticeTimer);
  // A failure or an offer to undo stays until the next notice, or Escape.
  if (!one(".failed, form", notice)) noticeTimer = setTimeout(() => notice.replaceChildren(), NOTICE_TIME);
}

async function fetchData(address) {
  const response = await fetch(address).catch(() => null);
  return response?.ok ? response.json() : null;
}

// Searching

let typingTimer, searching;

async function search(form) {
  clearTimeout(typingTimer);
  searching?.abort();
  const mine = (searching = new AbortController());
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim()));
  one("#results").ariaBusy = "true";
  try {
    const wanted = Object.assign(new URL(form.action), { search: query });
    const { page, address } = await fetchPage(wanted, { signal: mine.signal });
    one("#results").replaceWith(one("#results", page));
    one("#announcer").textContent = one("[data-announce]")?.textContent ?? "";
    history.replaceState(null, "", address);
    if (one("#notice .failed")) notify([]);
    highlight();
  } catch (error) {
    complain(error);
  } finally {
    if (searching === mine) one("#results").ariaBusy = null;
  }
}

// Ranges leave the document as it is, so stored text never passes through markup here.
function highlight() {
  if (!CSS.highlights) return;
  const words = one("#search [name=q]")?.value.match(/[\p{L}\p{N}_]{3,}/gu)?.filter((word) => !COMMON.test(word));
  const ranges = [];
  if (words?.length) {
    const pattern = new RegExp(`(?<![a-z])(?:${words.slice(0, 20).map(stem).join("|")})[a-z]*`, "giu");
    for (const text of all("#results .text")) {
      const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
      for (let node; (node = nodes.nextNode()); ) {
        for (const { index, 0: word } of node.data.matchAll(pattern)) {
          const start = { startContainer: node, startOffset: index };
          ranges.push(new StaticRange({ ...start, endContainer: node, endOffset: index + word.length }));
        }
      }
    }
  }
  CSS.highlights.set("match", new Highlight(...ranges));
}

async function suggestEntities(field) {
  const address = new URL(field.list.dataset.source, location);
  const prefix = field.value;
  address.searchParams.set("prefix", prefix);
  const found = await fetchData(address);
  if (found && field.value === prefix) field.list.replaceChildren(...found.names.map((name) => new Option(name, name)));
}

// Changing

let changing = false;
let clickChanged = false;
let draft;

// A correction that is half typed outlives the other changes to its memory, also a forget and its undo.
function keepDraft() {
  const editor = one(".editor");
  if (!editor) return;
  const fields = all("textarea, [type=number]", editor).map((field) => [field.name, field.value]);
  draft = { action: editor.getAttribute("action"), open: editor.classList.contains("open"), fields };
}

function restoreDraft() {
  const editor = one(".editor");
  if (!editor || editor.getAttribute("action") !== draft?.action) return;
  for (const [name, value] of draft.fields) editor.elements[name].value = value;
  if (draft.open) showEditor(editor, true);
}

async function change(form, button) {
  if (changing) return;
  changing = clickChanged = true;
  const row = form.closest("[data-row]") ?? one("[data-row]:has(:checked)") ?? focusedRow();
  const place = all("[data-row]").indexOf(row);
  one("main").ariaBusy = "true";
  try {
    // The buttons are named "action", which hides the form's own property.
    const body = new URLSearchParams(new FormData(form, button));
    if (body.has("back")) body.set("back", location.pathname + location.search);
    const { page, address } = await fetchPage(form.getAttribute("action"), { method: "POST", body });
    const moved = new URL(address).pathname !== location.pathname;
    history.replaceState(null, "", address);
    if (form.matches(".editor")) draft = null;
    else keepDraft();
    one("main").replaceWith(one("main", page));
    restoreDraft();
    document.title = page.title;
    notify(one("#notice", page).children);
    if (moved) scrollTo(0, 0);
    arrive(moved ? -1 : place);
  } catch (error) {
    complain(error);
  } finally {
    changing = false;
    one("main").ariaBusy = null;
  }
}

function showSelection(queue) {
  const boxes = all("[name=target][type=checkbox]", queue);
  const selected = boxes.filter((box) => box.checked).length;
  Object.assign(one("[data-all]", queue), {
    checked: selected === boxes.length,
    indeterminate: selected > 0 && selected < boxes.length,
  });
  one("[data-selected]", queue).textContent = selected ? `${selected} selected` : "Select all";
}

function showEditor(editor, open) {
  editor.classList.toggle("open", open);
  one(`[aria-controls=${editor.id}]`).ariaExpanded = open;
}

function toggleEditor(editor, open = !editor.classList.contains("open")) {
  showEditor(editor, open);
  (open ? one("textarea", editor) : one(`[aria-controls=${editor.id}]`)).focus();
}

async function arrive(place) {
  const rows = all("[data-row]");
  if (place >= 0) (rows[Math.min(place, rows.length - 1)] ?? one("main")).focus();
  highlight();
  const waiting = one("#waiting");
  if (waiting) waiting.textContent = (await fetchData(waiting.dataset.source)) ?? "";
}

// The keyboard

function move(step) {
  const rows = all("[data-row]");
  const place = rows.indexOf(focusedRow());
  if (place === 0 && step < 0) one("#search [name=q]")?.focus();
  else rows[place < 0 ? 0 : place + step]?.focus();
}

function startSearch() {
  const field = one("#search [name=q]");
  if (!field) return location.assign(`${one(".brand").href}#search`);
  field.focus();
  field.select();
}

// A selection comes first, then the row in focus, then the page. A key never reaches into another row.
function controlFor(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  return (
    one(`.queue:has([name=target]:checked) .bulk ${selector}`) ??
    one(selector, focusedRow() ?? null) ??
    all(selector).find((control) => !control.closest(focusedRow() ? "main" : "[data-row], .bulk"))
  );
}

function pressedInField(event, field) {
  if (event.key === "Escape") {
    if (field.form?.matches(".editor")) toggleEditor(field.form, false);
    else one("main").focus({ preventScroll: true });
  } else if (event.key === "ArrowDown" && field.name === "q") move(1);
  else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
  else return false;
  return true;
}

function pressed(event) {
  const { key, target } = event;
  if (target.matches("textarea, select, input:not([type=checkbox])")) return pressedInField(event, target);
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  if (one("#shortcuts:popover-open") && key !== "?") return false;
  if (key === "j" || (key === "ArrowDown" && focusedRow())) move(1);
  else if (key === "k" || (key === "ArrowUp" && focusedRow())) move(-1);
  else if (key === "Enter" && target.matches("[data-row]")) one("[data-open]", target)?.click();
  else if (key === "/" && one("nav")) startSearch();
  else if (key === "Escape") notify([]);
  else if (controlFor(key) && !event.repeat) controlFor(key).click();
  else return false;
  return true;
}

// Wiring

addEventListener("keydown", (event) => {
  if (!event.isComposing && pressed(event)) event.preventDefault();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches("#search")) search(form);
  else if (form.matches("[method=post]:not([data-plain])")) change(form, event.submitter);
  else return;
  event.preventDefault();
});

addEventListener("input", ({ target }) => {
  if (target.list) suggestEntities(target);
  if (target.form?.matches("#search")) {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(search, TYPING_PAUSE, target.form);
  }
});

addEventListener("focusin", ({ target }) => target.list && suggestEntities(target));

addEventListener("change", ({ target }) => {
  const queue = target.closest(".queue");
  if (target.matches("[data-all]")) for (const box of all("[type=checkbox]", queue)) box.checked = target.checked;
  if (queue) showSelection(queue);
  if (target.form?.matches("#switcher")) {
    const address = new URL(target.form.action);
    if (address.pathname === location.pathname) address.search = location.search;
    for (const name of ["project", "page", "before"]) address.searchParams.delete(name);
    if (target.value) address.searchParams.set("project", target.value);
    location = address;
  }
});

addEventListener("click", (event) => {
  // By the second half of a double click, the next item may have moved under the pointer.
  if (event.detail > 1 && clickChanged) return event.preventDefault();
  clickChanged = false;
  const opener = event.target.closest("[data-opens]");
  if (opener) toggleEditor(document.getElementById(opener.dataset.opens));
});

// Going back can show the page as it was left, with the project that was chosen next still in the field.
addEventListener("pageshow", () => one("#switcher")?.reset());

const { base, page } = document.body.dataset;
notify([...one("#notice").children]);
arrive(page === "review" && !location.hash ? 0 : -1);
if (location.hash === "#search") one("#search [name=q]")?.focus();
if (location.hash === "#correct" && one("#correct")) toggleEditor(one("#correct"), true);

// Unlike a cookie, this storage belongs to one port. It leads the browser that opened `pensyve ui` back to its path.
// A locked page under that very path means that the command has been restarted since.
const elsewhere = localStorage.base && !location.pathname.startsWith(localStorage.base);
if (page === "locked" && base === "/" && elsewhere) location.replace(localStorage.base);
else if (page === "locked") localStorage.removeItem("base");
else if (one("nav")) localStorage.base = base;
