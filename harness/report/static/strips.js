// Building blocks of the two scripted pages. Text from cassettes only ever goes in as text nodes.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function address(round, turn) {
  const path = [round.run, round.subject, round.number].map(encodeURIComponent).join("/");
  return `rounds/${path}.html${turn ? `#turn-${turn}` : ""}`;
}

// The row's title is its one tab stop; the cells are shortcuts for a pointer.
function roundRow(round, title, subtitle, isMarked) {
  const cells = round.marks.map(([classes, glyph, text], index) => {
    const className = `cell ${classes}${isMarked(text, index + 1) ? " marked" : ""}`;
    const href = address(round, index + 1);
    return element("a", { className, href, title: `${index + 1}. ${text}`, tabIndex: -1 }, glyph);
  });
  const estimate = round.estimate ? "≈" : "";
  const score = round.score === null ? "" : `${estimate}${round.score}`;
  return element(
    "li",
    {},
    element("div", {}, element("a", { href: address(round) }, title), element("small", {}, subtitle)),
    element("div", { className: "num" }, element("b", {}, score), element("small", {}, round.outcome)),
    element("div", { className: "strip", ariaHidden: "true" }, ...cells),
  );
}

// The form's state lives in the address, so that a view can be linked and gone back to.
function bindForm(draw) {
  const form = document.querySelector("form");
  const state = () => Object.fromEntries(new FormData(form));
  const load = () => {
    form.reset();
    for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
      const field = form.elements.namedItem(name);
      if (field) field.value = value;
    }
    draw(state());
  };
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    const chosen = Object.entries(state()).filter(([, value]) => value);
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
    draw(state());
  });
  addEventListener("hashchange", () => location.hash !== "#main" && load());
  load();
}
