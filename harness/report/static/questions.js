"use strict";

const wasRuled = (question, answer) => question.rulings.some((turn) => side(turn.answer) === answer);
const SHOWN = new Map([
  ["", () => true],
  ["conflict", (question) => wasRuled(question, "YES") && wasRuled(question, "NO")],
  ["faulty", (question) => question.rulings.some((turn) => turn.verdict && turn.verdict !== "acceptable")],
  ["labelled", (question) => question.turns.some((turn) => turn.golden)],
  ["unlabelled", (question) => !question.disputed && !question.turns.some((turn) => turn.golden)],
  ["disputed", (question) => question.disputed],
  ["retested", (question) => question.turns.some((turn) => originOf(turn) === "opinions")],
]);

function draw(questions, { subject, show, q }) {
  const matches = searchFor(q);
  const matching = questions.filter(
    (question) =>
      (!subject || question.subject === subject) &&
      SHOWN.get(show)?.(question) &&
      (!matches || question.wordings.some(([text]) => matches(text))),
  );
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${plural(questions.length, "question")}`;
  fill(byId("questions"), matching, questionRow);
}

recordingsOf().then((all) => {
  const questions = questionsIn(all).sort((a, b) => b.turns.length - a.turns.length);
  bindForm((chosen) => draw(questions, chosen));
});
