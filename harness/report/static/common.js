// Building blocks of the scripted pages. Text from cassettes only ever goes in as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const addressed = () => new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function notify(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: !message });
}

function fold(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}|['‘’]/gu, "").toLowerCase();
  return plain.replace(/[\s.,:;!?()"“”_–—-]+/g, " ").trim();
}

// A test for texts that hold every word of a search, in any order, or null for an empty search.
function searchFor(search) {
  if (!search.trim()) return null;
  if (!fold(search)) return (text) => text.includes(search.trim());
  const words = fold(search).split(" ");
  const known = new Map();
  return (text) => {
    if (!known.has(text)) {
      const folded = fold(text);
      known.set(text, words.every((word) => folded.includes(word)));
    }
    return known.get(text);
  };
}

// A list that grows by a button. The browser's history keeps its length and the link last followed,
// so that going back returns to the same row.
function fill(list, items, draw, step = 100) {
  const more = list.nextElementSibling;
  const remember = (what) => history.replaceState({ ...history.state, [list.id]: what }, "");
  const grow = (length) => {
    list.append(...items.slice(list.children.length, length).map(draw));
    more.hidden = list.children.length >= items.length;
  };
  const { length = step, row, top } = history.state?.[list.id] ?? {};
  list.replaceChildren();
  grow(length);
  more.onclick = () => {
    const first = list.children.length;
    grow(first + step);
    remember({ length: list.children.length });
    list.children[first].querySelector("a")?.focus({ preventScroll: true });
  };
  list.onclick = (event) => {
    const rows = [...list.children];
    const row = rows.findIndex((one) => one.contains(event.target));
    if (row < 0 || !event.target.closest("a")) return;
    remember({ length: rows.length, row, top: rows[row].getBoundingClientRect().top });
  };
  if (list.children[row]) {
    list.children[row].querySelector("a")?.focus({ preventScroll: true });
    scrollBy(0, list.children[row].getBoundingClientRect().top - top);
    remember({ length });
  }
}

// The form's state lives in the address, so that a view can be linked and gone back to.
function bindForm(draw) {
  const form = document.querySelector("form");
  const redraw = () => {
    const unknown = form.querySelector("option.missing:checked");
    const noun = unknown && (unknown.parentNode.dataset.noun ?? unknown.parentNode.name);
    notify(unknown ? `This report has no ${noun} named “${unknown.value}”. Choose another above.` : "");
    draw(Object.fromEntries(new FormData(form)));
  };
  const load = () => {
    form.querySelectorAll("option.missing").forEach((option) => option.remove());
    form.reset();
    for (const [name, value] of addressed()) {
      const field = form.querySelector(`[name="${CSS.escape(name)}"]`);
      if (!field || !value) continue;
      if (field.options && ![...field.options].some((option) => option.value === value)) {
        field.append(element("option", { className: "missing", value }, value));
      }
      field.value = value;
    }
    redraw();
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const chosen = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
    redraw();
  });
  addEventListener("hashchange", load);
  load();
}

// The address holds the view, so a link within the page must not replace it.
addEventListener("click", (event) => {
  const id = event.target.closest("a[href^='#']")?.hash.slice(1);
  if (!id || !byId(id)) return;
  event.preventDefault();
  Object.assign(byId(id), { tabIndex: -1 }).focus({ preventScroll: true });
  byId(id).scrollIntoView();
});
