// A random sample to label. This page loads no recorded answer.
"use strict";

Promise.all([load("site"), load("sample")]).then(([site, { questions, about, draws }]) => {
  const [names, descriptions] = [new Map(site.subjects), new Map(about)];
  const card = ({ subject, question, draw }, number) =>
    labelled(
      element(
        "li",
        { className: "card" },
        element(
          "p",
          { className: "said" },
          element("span", { className: "number" }, `${number}`),
          element("span", {}, element("span", { className: "soft" }, `${names.get(subject) ?? subject} · `), theirs(question)),
        ),
        element("p", { className: "soft" }, theirs(descriptions.get(subject))),
      ),
      { subject, question, sample: "random", draw },
    );
  bindForm(({ size }) => {
    const drawn = (draws[size] ?? []).map((draw, place) => [...questions[place], draw]);
    const open = drawn.filter(([, , done]) => !done).map(([subject, question, , draw]) => ({ subject, question, draw }));
    const done = drawn.length - open.length;
    byId("count").textContent = `${plural(open.length, "question")} to label.${done ? ` Goldens already have the other ${done}.` : ""}`;
    fill(byId("sample"), open, card, 20);
  });
});
