"use strict";

const byName = new Map(ROUNDS.map((round) => [`${round.run}/${round.subject}/${round.number}`, round]));

function pair(runs, [subject, number, partsAt]) {
  const rows = Object.entries(runs).map(([side, run]) => {
    const round = byName.get(`${run}/${subject}/${number}`);
    if (!round) return element("li", { className: "soft" }, `${side}: not played`);
    return roundRow(round, side, "", (_, turn) => turn === partsAt);
  });
  const parting = element("span", { className: "soft" }, partsAt ? ` · parts at turn ${partsAt}` : "");
  return element(
    "section",
    { className: "pair" },
    element("h3", {}, `${subject} ${number}`, parting),
    element("ol", { className: "rounds" }, ...rows),
  );
}

bindForm(({ a, b }) => {
  const headline = Object.keys(PAIRS).length ? "Choose two different runs." : "There is no second run yet.";
  const result = PAIRS[`${a}/${b}`] ?? { headline, notes: [], pairs: [] };
  document.getElementById("headline").textContent = result.headline;
  document.getElementById("notes").replaceChildren(...result.notes.map((note) => element("li", {}, note)));
  document.getElementById("pairs").replaceChildren(...result.pairs.map((one) => pair({ A: a, B: b }, one)));
});
