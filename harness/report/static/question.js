// One question, with every answer that it got. It loads the evidence only of the answers on show.
"use strict";

const SIMILAR = 6;

function answerCard(turn, usualWording) {
  return element(
    "li",
    { className: "card" },
    element("p", { className: "said" }, turnLink(turn.recording.name, turn.n, false), answerBadge(turn.answer)),
    turn.text !== usualWording && element("p", { className: "soft" }, "Worded as: ", theirs(turn.text)),
    turn.verdict && turn.verdict !== "acceptable" && verdictFlag(turn.verdict, turn.golden),
    suspectFlag(doubtsOn(turn)),
    groundsOf(turn),
  );
}

function reusedRow(turn) {
  const how = [turn.match.replace("_", " "), turn.verdict && words.verdicts[turn.verdict]].filter(Boolean).join(" · ");
  return element(
    "li",
    { className: "question" },
    element("div", {}, turnLink(turn.recording.name, turn.n, false), small(how)),
    element("div", { className: "num" }, answerBadge(turn.answer)),
  );
}

function wordingRow([text], turns) {
  const asked = turns.filter((turn) => turn.text === text);
  const ruled = asked.filter((turn) => originOf(turn) === "rulings");
  const answers = ruled.length ? tally(ruled) : [small("no ruling of its own")];
  return element("li", { className: "question" }, element("bdi", {}, text), element("div", { className: "num" }, ...answers));
}

// By the words that they share, of which a rare one counts for more.
function similarTo(question, all) {
  const words = new Map(all.map((other) => [other, new Set(fold(other.wordings[0][0]).split(" ").map((word) => word.slice(0, 5)))]));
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

function drawGoldens({ turns, disputed }) {
  const own = new Map(turns.filter((turn) => turn.golden).map(({ golden }) => [golden.place, golden]));
  const said = [...own.values()].map((golden) => element("p", { className: "flag" }, ...goldenWords(golden)));
  if (disputed) said.push(disputeFlag(disputed));
  byId("goldens").replaceChildren(...(said.length ? said : ["None, so these answers have not been checked."]));
  byId("goldens").parentNode.hidden = false;
}

function draw(question, all) {
  const { turns, rulings, wordings } = question;
  const [[usual]] = wordings;
  document.title = byId("question").textContent = usual;
  byId("about").textContent = `About ${subjectNames.get(question.subject)}`;
  const byPanel = Map.groupBy(rulings, (turn) => `Ruled by ${turn.panel ?? "an unnamed panel"}, in edition ${turn.recording.edition}: `);
  byId("tallies").replaceChildren(...[...byPanel].map(([panel, same]) => element("li", {}, panel, ...tally(same))));
  drawGoldens(question);
  const times = new Map(counted(rulings.map((turn) => turn.answer)));
  const from = (origin) => turns.filter((turn) => originOf(turn) === origin);
  const card = (turn) => answerCard(turn, usual);
  section("wordings", wordings.length > 1 ? wordings : [], (wording) => wordingRow(wording, turns), 20);
  section("opinions", from("opinions"), card, 50);
  section("rulings", rulings.toSorted((a, b) => times.get(a.answer) - times.get(b.answer) || a.answer.localeCompare(b.answer)), card, 50);
  // Logs repeat a stand-in's answer, as when it is measured.
  const once = new Map(from("stand-in").map((turn) => [isLog(turn.recording) ? turn.answer : turn, turn]));
  section("stand-in", [...once.values()], card, 50);
  section("reused", from("reused"), reusedRow);
  section("similar", similarTo(question, all), questionRow);
  explain(byId("main"));
}

async function open() {
  const { subject, id } = Object.fromEntries(addressed());
  const all = questionsIn((await recordingsOf()).filter((recording) => recording.subject === subject));
  const question = all.find((other) => other.id === id);
  notify(question ? "" : "This report has no such question. Look for it under Questions.");
  document.querySelectorAll("main section").forEach((part) => (part.hidden = true));
  byId("answers").hidden = !question;
  if (question) draw(question, all);
}

// A link to a similar question only changes the address, which alone would leave the page at its foot.
addEventListener("hashchange", () => {
  scrollTo(0, 0);
  byId("main").focus({ preventScroll: true });
  open();
});
open();
