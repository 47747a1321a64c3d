// One question. It loads one subject's recordings, and the evidence only of the answers on show.
"use strict";

const EVIDENCE = new Map();
const SIMILAR = 6;
const loading = new Map();

function load(src) {
  if (!loading.has(src)) {
    loading.set(src, new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror }))));
  }
  return loading.get(src);
}

function turnLink({ recording, n }) {
  const outside = recording.candidate ? `By ${recording.candidate}` : "Outside a game";
  const place = isLog(recording) ? outside : `${runNames.get(recording.run)}, round ${recording.number}, turn ${n}`;
  return element("a", { href: address(recording, n) }, place);
}

function flag(verdict, text) {
  const term = byId("terms").content.querySelector(`[data-verdict=${verdict}]`).cloneNode(true);
  return element("p", { className: `flag ${verdict}` }, term, ` ${text}`);
}

function answerCard(turn, usualWording) {
  const { name } = turn.recording;
  const grounds = element("div", {});
  // This is the HTML of the round's own page, in which the templates have escaped every text.
  load(`evidence/${encodePath(name)}.js`).then(() => {
    grounds.innerHTML = EVIDENCE.get(name)[turn.n].trim() || "<small>No evidence is on record.</small>";
  });
  const reasons = SUSPECTS[`${name}#${turn.n}`];
  return element(
    "li",
    { className: "card" },
    element("p", { className: "said" }, turnLink(turn), answerBadge(turn.answer)),
    turn.text !== usualWording && element("p", { className: "soft" }, "Worded as: ", element("bdi", {}, turn.text)),
    turn.verdict && turn.verdict !== "acceptable" && flag(turn.verdict, `The golden is ${turn.golden.answers.join(" or ")}.`),
    reasons && flag("suspect", reasons.join("; ")),
    grounds,
  );
}

function reusedRow(turn) {
  const how = [turn.match.replace("_", " "), turn.verdict && VERDICTS[turn.verdict]].filter(Boolean).join(" · ");
  return element(
    "li",
    { className: "question" },
    element("div", {}, turnLink(turn), element("small", {}, how)),
    element("div", { className: "num" }, answerBadge(turn.answer)),
  );
}

function wordingRow([text], turns) {
  const asked = turns.filter((turn) => turn.text === text);
  const ruled = asked.filter((turn) => originOf(turn) === "rulings");
  const answers = ruled.length ? tally(ruled) : [element("small", {}, "no ruling of its own")];
  return element("li", { className: "question" }, element("bdi", {}, text), element("div", { className: "num" }, ...answers));
}

// By the words that they share, of which a rare one counts for more.
function similarTo(question, all) {
  const words = new Map(all.map((one) => [one, new Set(fold(one.wordings[0][0]).split(" ").map((word) => word.slice(0, 5)))]));
  const uses = new Map(counted([...words.values()].flatMap((set) => [...set])));
  const weigh = (some) => some.reduce((sum, word) => sum + Math.log((all.length + 1) / uses.get(word)) ** 2, 0);
  const own = [...words.get(question)];
  const likeness = (other) => weigh(own.filter((word) => words.get(other).has(word))) / Math.sqrt(weigh(own) * weigh([...words.get(other)]));
  const scored = all.filter((other) => other !== question).map((other) => [other, likeness(other)]);
  return scored.filter(([, score]) => score > 0.2).sort((a, b) => b[1] - a[1]).slice(0, SIMILAR).map(([other]) => other);
}

function section(id, items, draw, step) {
  byId(id).parentNode.hidden = !items.length;
  fill(byId(id), items, draw, step);
}

function drawGoldens(turns) {
  const goldens = new Map(turns.filter((turn) => turn.golden).map(({ golden }) => [golden.place, golden]));
  const said = [...goldens.values()].map(({ answers, note, place }) =>
    element("p", { className: "flag" }, element("b", {}, answers.join(" or ")), note && element("bdi", {}, `: ${note}`), element("small", {}, place)),
  );
  byId("goldens").replaceChildren(...(said.length ? said : ["None, so these answers have not been checked."]));
  byId("goldens").parentNode.hidden = false;
}

function draw(question, all) {
  const { turns, rulings, wordings } = question;
  const [[usual]] = wordings;
  document.title = byId("question").textContent = usual;
  byId("about").textContent = `About ${subjectNames.get(question.subject)}`;
  const byPanel = Map.groupBy(rulings, (turn) => `Ruled by ${turn.panel ?? "an unnamed panel"}, in edition ${turn.recording.edition}: `);
  byId("tallies").append(...[...byPanel].map(([panel, same]) => element("li", {}, panel, ...tally(same))));
  drawGoldens(turns);
  const times = new Map(counted(rulings.map((turn) => turn.answer)));
  const from = (origin) => turns.filter((turn) => originOf(turn) === origin);
  const card = (turn) => answerCard(turn, usual);
  section("wordings", wordings.length > 1 ? wordings : [], (one) => wordingRow(one, turns), 20);
  section("opinions", from("opinions"), card, 50);
  section("rulings", rulings.toSorted((a, b) => times.get(a.answer) - times.get(b.answer) || a.answer.localeCompare(b.answer)), card, 50);
  // Logs repeat a stand-in's answer, as when it is measured.
  const once = new Map(from("stand-in").map((turn) => [isLog(turn.recording) ? turn.answer : turn, turn]));
  section("stand-in", [...once.values()], card, 50);
  section("reused", from("reused"), reusedRow);
  section("similar", similarTo(question, all), questionRow);
}

async function open() {
  const { subject, id } = Object.fromEntries(addressed());
  if (subjectNames.has(subject)) await load(`subjects/${encodeURIComponent(subject)}.js`);
  const all = questionsIn(RECORDINGS);
  const question = all.find((one) => one.id === id);
  if (question) draw(question, all);
  else notify("This report has no such question. Look for it under Questions.");
}

addEventListener("hashchange", () => location.reload());
open();
