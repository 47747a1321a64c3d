// The findings and suspects under the filters. A run's rulings are those behind its answers, as for `harness audit --run`.
"use strict";

const FOLLOWING = 6;
const STEP = 10;
const subjectOf = (ruling) => ruling.round.split("/")[1];
const reusesIn = (fault, run) => fault.reuses.filter(([round]) => !run || round.startsWith(`${run}/`));
const questionOf = (ruling) => `${subjectOf(ruling)}/${ruling.id}`;
const mistakeOf = (fault) => `${questionOf(fault)}/${fault.answer}/${fault.verdict}`;

// One card for some rulings on one question. The first is shown whole, and the others as links.
function card([first, ...others], number, flags, ...rest) {
  const turn = turnAt(first.round, first.n);
  const subject = element("span", { className: "soft" }, `${subjectNames.get(subjectOf(first)) ?? subjectOf(first)} · `);
  const said = [element("span", { className: "number" }, `${number}`), element("span", {}, subject, theirs(first.text)), answerBadge(first.answer)];
  const again = (ruling) => [answerBadge(ruling.answer), " ", turnLink(ruling.round, ruling.n, false), ruling.text !== first.text && theirs(`: ${ruling.text}`)];
  const made = element(
    "li",
    { className: "card" },
    element("p", { className: "said" }, ...said),
    ...flags,
    ...(turn ? [differingFlag(turn), ...opinionFlags(turn), groundsOf(turn)] : []),
    ...rest,
    folded("again", `${plural(others.length, "more ruling")} like this one`, others, again),
    element("p", { className: "links" }, turnLink(first.round, first.n, false), turn && questionLink(turn)),
  );
  explain(made);
  return made;
}

// A list that is drawn when it is first opened.
function folded(className, summary, items, draw) {
  if (!items.length) return null;
  const details = element("details", { className }, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(listOf("votes", items.map(draw))), { once: true });
  return details;
}

function faultCard(faults, number, run) {
  const reuses = faults.flatMap((fault) => reusesIn(fault, run));
  const accepted = faults.filter((fault) => fault.accepted).length;
  const which = accepted < faults.length ? `${accepted} of these ${faults.length} rulings are listed` : "Listed";
  const flags = [verdictFlag(faults[0].verdict, faults[0].golden), accepted > 0 && flag("", `${which} in accepted.csv, and so left out of --max-wrong.`)];
  const summary = `Given as a reused answer in ${plural(reuses.length, "turn")}`;
  return card(faults, number, flags, folded("reuses", summary, reuses, (reuse) => [turnLink(...reuse, false)]));
}

// `all` holds every suspect on this question, whatever the filters, so that a label always covers the same.
function suspectCard(suspects, number, all) {
  const [suspect] = suspects;
  const turn = turnAt(suspect.round, suspect.n);
  const later = turn && !isLog(turn.recording) ? turn.recording.turns.slice(turn.n, turn.n + FOLLOWING) : [];
  const then = later.map((next) => [element("span", { className: "number" }, `${next.n}`), theirs(next.text), answerBadge(next.answer)]);
  const disputed = turn?.question.disputed;
  // A golden covers a question's rewordings, but only the one description of a guess.
  const texts = suspect.guess ? [...new Set([suspect, ...all].map(({ text }) => text))] : [suspect.text];
  const alike = texts.slice(1).map((text) => [theirs(text)]);
  const flags = [suspectFlag(suspect.reasons), disputed && disputeFlag(disputed), alike.length > 0 && flag("", "Your label also covers:", listOf("facts", alike))];
  const made = card(suspects, number, flags, then.length > 0 && element("div", {}, small("Then:"), listOf("following", then)));
  const rows = texts.map((question) => ({ question }));
  const id = suspect.guess ? texts.toSorted().join("\n") : suspect.id;
  // One more label would not settle a dispute.
  return labelled(made, !disputed && { subject: subjectOf(suspect), id, sample: "targeted", rows });
}

const someOf = (shown, all, noun) => (shown < all ? `${shown.toLocaleString("en")} of ` : "") + plural(all, noun);

function suspectCount(shown, cards, all) {
  const gathered = cards.length < shown.length ? `, on ${plural(cards.length, "card")}` : "";
  return someOf(shown.length, all.length, "suspect") + gathered;
}

// The times made and reused add up to the findings that `harness audit` counts.
function mistakeCount(shown, cards, all, run) {
  const mistakes = someOf(cards.length, new Set(all.map(mistakeOf)).size, "mistake");
  const isReuse = (fault) => fault.reuses.some(([round, n]) => round === fault.round && n === fault.n);
  const made = shown.filter((fault) => !isReuse(fault)).length;
  const reused = shown.flatMap((fault) => reusesIn(fault, run)).length;
  if (made + reused === cards.length) return mistakes;
  const times = [made && `made ${plural(made, "time")}`, reused && `reused ${plural(reused, "time")}`];
  return `${plural(made + reused, "finding")}: ${mistakes}, ${times.filter(Boolean).join(" and ")}`;
}

function drawFigures(tallies, findings, { run, subject, verdict, q }) {
  const rows = tallies.filter((row) => row[0] === run && (!subject || row[1] === subject));
  const sum = (value) => rows.reduce((total, row) => total + value(row), 0).toLocaleString("en");
  for (const figure of byId("filtered").querySelectorAll("[data-count]")) figure.textContent = sum((row) => row[3][figure.dataset.count]);
  byId("rulings").textContent = sum((row) => row[2]);
  byId("reused").textContent = findings.flatMap((fault) => reusesIn(fault, run)).length.toLocaleString("en");
  byId("command").textContent = ["harness audit", run && `--run ${run}`, subject && `--subject ${subject}`].filter(Boolean).join(" ");
  // `--run` takes no logs.
  byId("command").parentNode.hidden = run === "asked";
  byId("filtered").hidden = !(run || subject);
  // Under any filter, its results follow the form at once.
  for (const whole of document.querySelectorAll(".unfiltered")) whole.hidden = Boolean(run || subject || verdict || q);
}

function draw({ tallies, faults, queue }, chosen) {
  const { run, subject, verdict, q } = chosen;
  const matches = searchFor(q);
  const isFound = (ruling) => {
    const wordings = turnAt(ruling.round, ruling.n)?.question.wordings ?? [[ruling.text]];
    return wordings.some(([text]) => matches(`${subjectNames.get(subjectOf(ruling))} ${text}`));
  };
  const isChosen = (ruling) => (!subject || subjectOf(ruling) === subject) && (ruling.runs?.includes(run) || (ruling.reuses && reusesIn(ruling, run).length > 0));
  const everySuspect = Map.groupBy(queue, questionOf);
  const lists = [
    ["findings", faults.filter(isChosen), (...counted) => mistakeCount(...counted, run), (same, number) => faultCard(same, number, run), mistakeOf],
    ["suspects", queue.filter(isChosen), suspectCount, (same, number) => suspectCard(same, number, everySuspect.get(questionOf(same[0]))), questionOf],
  ];
  drawFigures(tallies, lists[0][1], chosen);
  const found = lists.map(([id, all, countOf, drawCard, cardOf]) => {
    const shown = all.filter((ruling) => (!verdict || (ruling.verdict ?? "suspect") === verdict) && (!matches || isFound(ruling)));
    const cards = [...Map.groupBy(shown, cardOf).values()];
    byId(id).querySelector(".count").textContent = countOf(shown, cards, all);
    fill(byId(`${id}-list`), cards, drawCard, STEP);
    return [id, cards.length];
  });
  // An empty list would push the one with the results out of view.
  const hasResults = found.some(([, count]) => count);
  for (const [id, count] of found) byId(id).hidden = Boolean((verdict || matches) && hasResults && !count);
}

Promise.all([load("audit"), recordingsOf(), labellingReady]).then(([audit, all]) => {
  questionsIn(all);
  bindForm((chosen) => draw(audit, chosen));
  // The lists have just moved whatever the address points to.
  if (!history.state) byId(location.hash.slice(1))?.scrollIntoView();
});
