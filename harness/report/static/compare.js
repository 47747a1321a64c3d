"use strict";

function firstDifference([, , turn, on, open]) {
  if (turn) return on === "answer" ? `the same move got different answers at turn ${turn}` : `the moves differ from turn ${turn}`;
  return open ? "the same so far" : "the same throughout";
}

function pairSection(runs, pair) {
  const [subject, number, partsAt] = pair;
  const rows = runs.map((run) => {
    const round = recordings.get(`${run}/${subject}/${number}`);
    if (!round) return element("li", { className: "absent" }, `${runNames.get(run)}: not played`);
    return roundRow(round, runNames.get(run), "", (turn) => turn.n === partsAt);
  });
  const title = `${subjectNames.get(subject) ?? subject}, round ${number}`;
  return element(
    "section",
    { className: "pair" },
    element("h3", {}, title, element("span", { className: "soft" }, ` · ${firstDifference(pair)}`)),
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
  fill(byId("pairs"), compared?.pairs ?? [], (pair) => pairSection([a, b], pair), 50);
}

bindForm(draw);
