"use strict";

function parting([, , turn, on, open]) {
  if (turn) return `parts at turn ${turn}, on ${on === "answer" ? "an answer" : "a move"}`;
  return open ? "has not parted so far" : "never parts";
}

function pairSection(runs, pair) {
  const [subject, number, partsAt] = pair;
  const rows = Object.entries(runs).map(([side, run]) => {
    const round = recordings.get(`${run}/${subject}/${number}`);
    if (!round) return element("li", { className: "absent" }, `${side}: not played`);
    return roundRow(round, side, "", (turn) => turn.n === partsAt);
  });
  const title = `${subjectNames.get(subject) ?? subject}, round ${number}`;
  return element(
    "section",
    { className: "pair" },
    element("h3", {}, title, element("span", { className: "soft" }, ` · ${parting(pair)}`)),
    element("ol", { className: "rounds" }, ...rows),
  );
}

function subjectRow([subject, ...scores], pairs) {
  const brief = ([, , turn, on, open]) => (turn ? `${turn} (${on})` : open ? "not yet" : "never");
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, subjectNames.get(subject) ?? subject),
    ...scores.map((score) => element("td", { className: "num" }, score)),
    element("td", { className: "wide soft" }, pairs.filter((pair) => pair[0] === subject).map(brief).join(", ")),
  );
}

async function draw({ a, b }) {
  const [PAIRS] = await Promise.all([load("pairs"), recordingsOf([a, b])]);
  const choose = Object.keys(PAIRS).length ? "Choose two different runs." : "There is no second run yet.";
  const { verdict, headline = "", caveats = [], subjects = [], pairs = [] } = PAIRS[`${a}/${b}`] ?? { verdict: choose };
  byId("verdict").textContent = verdict;
  byId("headline").textContent = headline;
  byId("notes").replaceChildren(...caveats.map((caveat) => element("li", {}, caveat)));
  byId("result").hidden = !pairs.length;
  byId("subjects").replaceChildren(...subjects.map((row) => subjectRow(row, pairs)));
  byId("pairs").replaceChildren(...pairs.map((pair) => pairSection({ A: a, B: b }, pair)));
}

bindForm(draw);
