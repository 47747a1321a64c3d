"use strict";

const questions = questionsIn(RECORDINGS).sort((a, b) => b.turns.length - a.turns.length);
const wasRuled = (question, side) => question.rulings.some((turn) => turn.answer.replace("RATHER_", "") === side);
const SHOWN = new Map([
  ["", () => true],
  ["conflict", (one) => wasRuled(one, "YES") && wasRuled(one, "NO")],
  ["faulty", (one) => one.rulings.some((turn) => turn.verdict && turn.verdict !== "acceptable")],
  ["labelled", (one) => one.turns.some((turn) => turn.golden)],
  ["unlabelled", (one) => !one.turns.some((turn) => turn.golden)],
  ["retested", (one) => one.turns.some((turn) => originOf(turn) === "opinions")],
]);

bindForm(({ subject, show, q }) => {
  const matches = searchFor(q);
  const matching = questions.filter(
    (one) =>
      (!subject || one.subject === subject) &&
      SHOWN.get(show)?.(one) &&
      (!matches || one.wordings.some(([text]) => matches(text))),
  );
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${plural(questions.length, "question")}`;
  fill(byId("questions"), matching, questionRow);
});
