// A random sample to label. This page loads no recorded answer.
"use strict";

Promise.all([load("sample"), labellingReady]).then(([{ questions, about, draws }]) => {
  const descriptions = new Map(about);
  const card = (question, number) => plainCard(question, number, element("p", { className: "soft" }, theirs(descriptions.get(question.subject))));
  bindForm(({ size }) => {
    const drawn = (draws[size] ?? []).map((draw, place) => ({ ...questions[place], draw }));
    const open = drawn.filter(({ done }) => !done);
    // Two wordings of one question may both be drawn. They share a card, and each gets its row.
    const cards = [...Map.groupBy(open, cardKey).values()].map((same) => ({
      subject: same[0].subject,
      id: same.map(({ text }) => text).join("\n"),
      sample: "random",
      rows: same.map(({ text, draw }) => ({ question: text, draw })),
    }));
    const done = drawn.length - open.length;
    byId("count").textContent = `${plural(cards.length, "question")} to label, each once however often it was drawn.${done ? ` Goldens already have the other ${done}.` : ""}`;
    fill(byId("sample"), cards, card, 20);
  });
});
