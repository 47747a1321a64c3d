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

const small = (...children) => element("small", {}, ...children);
const theirs = (text) => element("bdi", {}, text);

function notify(message) {
  Object.assign(byId("notice"), { textContent: message, hidden: !message });
}

// Each file in data/ is a script that calls `loaded`, because a page on disk may not fetch.
const dataFolder = new URL("data/", document.currentScript.src);
const arrived = new Map();
const requested = new Map();
const loaded = ([name, value]) => arrived.set(name, value);

function broken(file) {
  const message = `The report's file ${file} is missing or damaged. Reload the page, since the report may have been published again. If that fails, write and copy the whole report again.`;
  notify(message);
  byId("notice").scrollIntoView({ block: "nearest" });
  throw new Error(message);
}

// The page says that it is loading until its scripts have run and the data that they ask for is in.
let waiting = 1;
let versions;

function countWaiting(change) {
  waiting += change;
  if (byId("loading")) byId("loading").hidden = !waiting;
}

// A data file's name holds a version of its content. The page names the file that lists the others.
async function versionOf(name) {
  if (name === "versions") return document.documentElement.dataset.version;
  versions ??= load("versions").then((pairs) => new Map(pairs));
  return (await versions).get(name);
}

async function fetchData(name) {
  const version = await versionOf(name);
  const src = new URL(`${name.split("/").map(encodeURIComponent).join("/")}.${version}.js`, dataFolder);
  await new Promise((done) => document.head.append(element("script", { src, onload: done, onerror: done })));
  return arrived.get(name) ?? broken(`data/${name}.${version}.js`);
}

function load(name) {
  if (!requested.has(name)) {
    countWaiting(1);
    requested.set(name, fetchData(name).finally(() => countWaiting(-1)));
  }
  return requested.get(name);
}

addEventListener("DOMContentLoaded", () => countWaiting(-1));
addEventListener("error", ({ target }) => target.defer && broken(target.getAttribute("src")), true);

// In our own sentences and headings, the first use of a term opens its meaning.
async function explain(root) {
  const all = Object.values(await load("terms")).flatMap(Object.entries);
  const terms = all.map(([name, term]) => ({ name, ...term })).filter((term) => term.used_as);
  const any = terms.map((term) => `(${term.used_as})`).join("|");
  // A word within a path or a file's name, as in `panel.py`, is not a term.
  const uses = new RegExp(`\\(?(?<![\\w/-]|\\w\\.)(?:${any})(?![\\w/-]|\\.\\w)([.,:;?)]*(?:'s)?)`, "g");
  for (const block of root.querySelectorAll("p, h2, h3, dt:not(.glossary *), thead th, .facts li, .legend li, .ours")) {
    const seen = new Set();
    const texts = [block, ...block.querySelectorAll(":scope > b")].flatMap((parent) => [...parent.childNodes]);
    for (const node of texts.filter((child) => child.nodeType === Node.TEXT_NODE)) {
      const parts = [];
      let done = 0;
      for (const found of node.data.matchAll(uses)) {
        const term = terms[found.slice(1).findIndex(Boolean)];
        if (seen.has(term)) continue;
        seen.add(term);
        // A browser would break the line between a button and the punctuation around it.
        const word = termButton(term, found.slice(1).find(Boolean));
        const whole = element("span", { className: "whole" }, found[0].startsWith("(") && "(", word, found.at(-1));
        parts.push(node.data.slice(done, found.index), whole);
        done = found.index + found[0].length;
      }
      if (done) node.replaceWith(...parts, node.data.slice(done));
    }
  }
}

function termButton({ name, means }, word) {
  const id = name.toLowerCase().replaceAll(" ", "-");
  if (!byId(`term-${id}`)) {
    const link = element("a", { href: new URL(`../glossary.html#${id}`, dataFolder) }, "Glossary");
    const properties = { id: `term-${id}`, className: "meaning", popover: "auto" };
    document.body.append(element("div", properties, element("b", {}, `${name}.`), ` ${means} `, link));
  }
  return element("button", { className: "term", title: means, popoverTargetElement: byId(`term-${id}`) }, word);
}

// Words with one space between them. Scripts that put no spaces between words are cut into letters.
function fold(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase().toLowerCase();
  const spaced = plain.replace(/[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]/g, " $& ");
  return spaced.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
}

// The search of `harness search`, as in matching/search.py, or null for an empty one.
function searchFor(search) {
  if (!search.trim()) return null;
  if (!fold(search)) return (text) => text.includes(search.trim());
  const terms = search.match(/["“„][^"“”]*["“”]?|[^\s"“”]+/g).filter(fold);
  const wanted = terms.map((term) => (/^["“„]/.test(term) ? ` ${fold(term)} ` : ` ${fold(term)}`));
  const known = new Map();
  return (text) => {
    if (!known.has(text)) {
      const folded = ` ${fold(text)} `;
      known.set(text, wanted.every((term) => folded.includes(term)));
    }
    return known.get(text);
  };
}

// A list that grows by a button. `draw` gets each item with its number. The browser's history keeps
// the list's length and the link last followed, so that going back returns to the same row.
function fill(list, items, draw, step = 100) {
  const more = list.nextElementSibling;
  const remember = (what) => history.replaceState({ ...history.state, [list.id]: what }, "");
  const grow = (length) => {
    const first = list.children.length;
    list.append(...items.slice(first, length).map((item, place) => draw(item, first + place + 1)));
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
    const row = rows.findIndex((item) => item.contains(event.target));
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
  const remember = () => {
    const chosen = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  };
  const restore = (fields) => {
    for (const field of fields) {
      const value = addressed().get(field.name) || defaultOf(field);
      field.querySelector("option.missing")?.remove();
      if (value && field.options && ![...field.options].some((option) => option.value === value)) {
        field.append(element("option", { className: "missing", value }, value));
      }
      field.value = value;
    }
  };
  form.addEventListener("input", () => {
    remember();
    redraw();
  });
  addEventListener("hashchange", () => {
    restore(form.elements);
    redraw();
  });
  // What was entered while the page loaded is newer than the address.
  const untouched = [...form.elements].filter((field) => field.value === defaultOf(field));
  restore(untouched);
  if (untouched.length < form.elements.length) remember();
  redraw();
}

const defaultOf = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0])?.value ?? "";

// Enter in a search field would load the page again, and lose the other filters.
addEventListener("submit", (event) => event.preventDefault());

// The address holds the view, so a link within the page must not replace it.
addEventListener("click", (event) => {
  const id = event.target.closest("a[href^='#']")?.hash.slice(1);
  if (!id || !byId(id)) return;
  event.preventDefault();
  Object.assign(byId(id), { tabIndex: -1 }).focus({ preventScroll: true });
  byId(id).scrollIntoView();
});

explain(byId("main"));
