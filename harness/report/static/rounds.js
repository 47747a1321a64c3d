"use strict";

const SHOWN_MATCHES = 3;

function hasOutcome(round, outcome) {
  if (outcome === "wrong") return round.turns.some((turn) => turn.verdict === "wrong");
  if (outcome === "doubted") return round.doubts?.length > 0;
  return !outcome || round.outcome === outcome;
}

// A question that matches in one wording is found in all its wordings.
function finder(search, ordered) {
  const matches = searchFor(search);
  if (!matches) return null;
  const isAsked = (turn) => turn.id && !turn.guess;
  const turns = ordered.flatMap((recording) => recording.turns);
  const found = new Set(turns.filter((turn) => isAsked(turn) && matches(turn.text)).map(questionKey));
  return (turn) => (isAsked(turn) ? found.has(questionKey(turn)) : matches(turn.text));
}

function row(recording, isFound) {
  const subject = subjectNames.get(recording.subject);
  const item = isLog(recording)
    ? roundRow(recording, subject, recording.name.split("/").pop(), isFound)
    : roundRow(recording, `${subject}, round ${recording.number}`, runNames.get(recording.run), isFound);
  const links = recording.turns
    .filter(isFound)
    .map((turn) => element("a", { className: "found", href: address(recording, turn.n) }, spoken(turn)));
  const rest = links.splice(SHOWN_MATCHES);
  item.lastChild.append(...links);
  if (rest.length) item.lastChild.append(element("details", {}, element("summary", {}, `and ${rest.length} more`), ...rest));
  return item;
}

function draw(ordered, { run, subject, outcome, q }) {
  const isFound = finder(q, ordered);
  const logs = ordered.some((recording) => recording.run === run && isLog(recording));
  const all = ordered.filter((recording) => isLog(recording) === logs);
  const matching = all.filter(
    (recording) =>
      (!run || recording.run === run) &&
      (!subject || recording.subject === subject) &&
      hasOutcome(recording, outcome) &&
      (!isFound || recording.turns.some(isFound)),
  );
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${plural(all.length, logs ? "log" : "round")}`;
  fill(byId("rounds"), matching, (recording) => row(recording, isFound ?? (() => false)));
}

recordingsOf().then((all) => bindForm((chosen) => draw(all, chosen)));
