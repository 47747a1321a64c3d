// The findings and suspects under the filters. A run's rulings are those behind its answers, as for `harness audit --run`.
"use strict";

const FOLLOWING = 6;
const STEP = 10;
const subjectOf = (one) => one.round.split("/")[1];
const reusesIn = (fault, run) => fault.reuses.filter(([round]) => !run || round.startsWith(`${run}/`));

function card(one, number, flags, ...rest) {
  const turn = turnAt(one.round, one.n);
  const subject = element("span", { className: "soft" }, `${subjectNames.get(subjectOf(one)) ?? subjectOf(one)} · `);
  const said = [element("span", { className: "number" }, `${number}`), element("span", {}, subject, theirs(one.text)), answerBadge(one.answer)];
  const made = element(
    "li",
    { className: "card" },
    element("p", { className: "said" }, ...said),
    ...flags,
    ...(turn ? [differingFlag(turn), ...opinionFlags(turn), groundsOf(turn)] : []),
    ...rest,
    element("p", { className: "links" }, turnLink(one.round, one.n, false), turn && questionLink(turn)),
  );
  explain(made);
  return made;
}

function faultCard(fault, number, run) {
  const reuses = reusesIn(fault, run);
  const uses = element("details", { className: "reuses" }, element("summary", {}, `Given as a reused answer in ${plural(reuses.length, "turn")}`));
  uses.addEventListener("toggle", () => uses.append(listOf("votes", reuses.map((reuse) => [turnLink(...reuse, false)]))), { once: true });
  const flags = [
    verdictFlag(fault.verdict, fault.golden),
    fault.accepted && flag("", "Listed in accepted.csv, so it does not count toward --max-wrong."),
  ];
  return card(fault, number, flags, reuses.length > 0 && uses);
}

function suspectCard(suspect, number) {
  const turn = turnAt(suspect.round, suspect.n);
  const later = turn && !isLog(turn.recording) ? turn.recording.turns.slice(turn.n, turn.n + FOLLOWING) : [];
  const then = later.map((one) => [element("span", { className: "number" }, `${one.n}`), theirs(one.text), answerBadge(one.answer)]);
  const disputed = turn?.question.disputed;
  const flags = [suspectFlag(suspect.reasons), disputed && disputeFlag(disputed)];
  const made = card(suspect, number, flags, then.length > 0 && element("div", {}, small("Then:"), listOf("following", then)));
  // One more label would not settle a dispute.
  return labelled(made, !disputed && { subject: subjectOf(suspect), question: suspect.text, sample: "targeted" });
}

function drawFigures(tallies, findings, { run, subject }) {
  const rows = tallies.filter((row) => row[0] === run && (!subject || row[1] === subject));
  const sum = (value) => rows.reduce((total, row) => total + value(row), 0).toLocaleString("en");
  for (const figure of byId("part").querySelectorAll("[data-count]")) figure.textContent = sum((row) => row[3][figure.dataset.count]);
  byId("rulings").textContent = sum((row) => row[2]);
  byId("reused").textContent = findings.flatMap((fault) => reusesIn(fault, run)).length.toLocaleString("en");
  byId("command").textContent = ["harness audit", run && `--run ${run}`, subject && `--subject ${subject}`].filter(Boolean).join(" ");
  // `--run` takes no logs.
  byId("command").parentNode.hidden = run === "asked";
  byId("part").hidden = !(run || subject);
  for (const whole of document.querySelectorAll(".unfiltered")) whole.hidden = Boolean(run || subject);
}

function draw({ tallies, faults, queue }, chosen) {
  const { run, subject, verdict, q } = chosen;
  const matches = searchFor(q);
  const isFound = (one) => {
    const wordings = turnAt(one.round, one.n)?.question.wordings ?? [[one.text]];
    return wordings.some(([text]) => matches(`${subjectNames.get(subjectOf(one))} ${text}`));
  };
  const isChosen = (one) => (!subject || subjectOf(one) === subject) && (one.runs?.includes(run) || (one.reuses && reusesIn(one, run).length > 0));
  const lists = [
    ["findings", faults.filter(isChosen), "mistake", (fault, number) => faultCard(fault, number, run)],
    ["suspects", queue.filter(isChosen), "suspect", suspectCard],
  ];
  drawFigures(tallies, lists[0][1], chosen);
  for (const [id, all, noun, drawCard] of lists) {
    const shown = all.filter((one) => (!verdict || (one.verdict ?? "suspect") === verdict) && (!matches || isFound(one)));
    const some = shown.length < all.length ? `${shown.length.toLocaleString("en")} of ` : "";
    byId(id).querySelector(".count").textContent = some + plural(all.length, noun);
    fill(byId(`${id}-list`), shown, drawCard, STEP);
  }
}

Promise.all([load("audit"), recordingsOf()]).then(([audit, all]) => {
  questionsIn(all);
  bindForm((chosen) => draw(audit, chosen));
  // The lists have just moved whatever the address points to.
  if (!history.state) byId(location.hash.slice(1))?.scrollIntoView();
});
