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

let latest;

async function draw(chosen) {
  const { a, b } = (latest = chosen);
  await recordingsOf([a, b]);
  const isPair = a !== b && runNames.has(a) && runNames.has(b);
  const compared = isPair ? new Map(await load(`pairs/${a}`)).get(b) : null;
  // Another choice may have been made while the data loaded.
  if (chosen !== latest) return;
  const command = ["The report has no room for this pair. Run ", element("code", {}, `harness compare ${a} ${b}`), "."];
  // This is HTML from the templates, which have escaped every text.
  if (compared) byId("result").innerHTML = compared.html;
  else byId("result").replaceChildren(element("p", {}, ...(isPair ? command : ["Choose two different runs."])));
  explain(byId("result"));
  byId("rounds").hidden = !compared?.pairs.length;
  fill(byId("pairs"), compared?.pairs ?? [], (pair) => pairSection({ A: a, B: b }, pair), 50);
}

bindForm(draw);
