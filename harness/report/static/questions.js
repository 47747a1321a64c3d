"use strict";

const wasRuled = (question, answer) => question.rulings.some((turn) => side(turn.answer) === answer);
const SHOWN = new Map([
  ["", () => true],
  ["conflict", (one) => wasRuled(one, "YES") && wasRuled(one, "NO")],
  ["faulty", (one) => one.rulings.some((turn) => turn.verdict && turn.verdict !== "acceptable")],
  ["labelled", (one) => one.turns.some((turn) => turn.golden)],
  ["unlabelled", (one) => !one.disputed && !one.turns.some((turn) => turn.golden)],
  ["disputed", (one) => one.disputed],
  ["retested", (one) => one.turns.some((turn) => originOf(turn) === "opinions")],
]);

function draw(questions, { subject, show, q }) {
  const matches = searchFor(q);
  const matching = questions.filter(
    (one) =>
      (!subject || one.subject === subject) &&
      SHOWN.get(show)?.(one) &&
      (!matches || one.wordings.some(([text]) => matches(text))),
  );
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${plural(questions.length, "question")}`;
  fill(byId("questions"), matching, questionRow);
}

recordingsOf().then((all) => {
  const questions = questionsIn(all).sort((a, b) => b.turns.length - a.turns.length);
  bindForm((chosen) => draw(questions, chosen));
});
