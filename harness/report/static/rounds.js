"use strict";

const PAGE = 100;
const list = document.getElementById("rounds");
const more = document.getElementById("more");
const titles = new Map([...document.querySelector("[name=run]").options].map((o) => [o.value, o.text]));
let matching = [];
let search = "";

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'").toLowerCase();
// A mark's text ends with its answer, which is no part of the question.
const question = (text) => text.replace(/ [A-Z_]+( \(\w+\))*$/, "");
const isFound = (text) => search !== "" && fold(question(text)).includes(search);

function hasOutcome(round, outcome) {
  if (outcome === "wrong") return round.marks.some(([classes]) => classes.includes("wrong"));
  return !outcome || round.outcome === outcome;
}

function row(round) {
  const item = roundRow(round, `${round.subject} ${round.number}`, titles.get(round.run), isFound);
  const found = round.marks.map(([, , text], index) => [text, index + 1]).filter(([text]) => isFound(text));
  for (const [text, turn] of found.slice(0, 3)) {
    item.append(element("a", { className: "found", href: address(round, turn) }, `${turn}. ${text}`));
  }
  return item;
}

function showMore() {
  list.append(...matching.slice(list.children.length, list.children.length + PAGE).map(row));
  more.hidden = list.children.length >= matching.length;
}

more.addEventListener("click", showMore);
bindForm(({ run, subject, outcome, q }) => {
  search = fold(q.trim());
  matching = ROUNDS.filter(
    (round) =>
      (!run || round.run === run) &&
      (!subject || round.subject === subject) &&
      hasOutcome(round, outcome) &&
      (!search || round.marks.some(([, , text]) => isFound(text))),
  );
  document.getElementById("count").textContent = `${matching.length} of ${ROUNDS.length} rounds`;
  list.replaceChildren();
  showMore();
});
