// The rounds and logs that the scripts in subjects/ add, and the ways to show them.
"use strict";

const RECORDINGS = [];
const runNames = new Map(RUN_NAMES);
const subjectNames = new Map(SUBJECT_NAMES);
const isLog = (recording) => !recording.number;
const encodePath = (name) => name.split("/").map(encodeURIComponent).join("/");

function addRecordings(recordings) {
  for (const recording of recordings) {
    RECORDINGS.push(recording);
    for (const turn of recording.turns) turn.recording = recording;
  }
}

const address = (recording, n) => `rounds/${encodePath(recording.name)}.html${n ? `#turn-${n}` : ""}`;
const answerBadge = (answer) => element("span", { className: `answer ${answer.toLowerCase()}` }, answer.replace("_", " "));
const spoken = (turn) => `${turn.n}. ${turn.text} ${turn.answer ?? ""}${turn.verdict === "wrong" ? " (wrong)" : ""}`;

// A strip is one link, since a cell is too small to tap. A pointer picks the turn that it opens.
function strip(recording, isMarked) {
  const link = element("a", { className: "strip", href: address(recording), tabIndex: -1, ariaHidden: "true" });
  for (const turn of recording.turns) {
    const className = `cell ${turn.classes}${isMarked(turn) ? " marked" : ""}`;
    const onpointerenter = () => (link.href = address(recording, turn.n));
    link.append(element("span", { className, title: spoken(turn), onpointerenter }, turn.glyph));
  }
  link.onpointerleave = (event) => event.pointerType === "mouse" && (link.href = address(recording));
  return link;
}

function roundRow(recording, title, subtitle, isMarked) {
  const { score, estimate, outcome, reason, doubts = [] } = recording;
  const shown = (score ?? null) === null ? "" : estimate ? element("i", {}, `≈${score}`) : element("b", {}, `${score}`);
  return element(
    "li",
    {},
    element("div", {}, element("a", { href: address(recording) }, title), subtitle && element("small", {}, subtitle)),
    element("div", { className: "num" }, shown, element("small", {}, outcome)),
    element(
      "div",
      { className: "course" },
      recording.turns.length > 0 && strip(recording, isMarked),
      reason && element("small", {}, reason),
      ...doubts.map((doubt) => element("small", { className: "doubt" }, doubt)),
    ),
  );
}

// Which list of a question's view an answer belongs to.
function originOf(turn) {
  if (turn.recording.kind === "retest") return "opinions";
  if (turn.match === "stand_in") return "stand-in";
  return turn.match ? "reused" : "rulings";
}

// Each value with the times that it occurs, the commonest first.
const counted = (values) =>
  [...Map.groupBy(values, (value) => value)].map(([value, same]) => [value, same.length]).sort((a, b) => b[1] - a[1]);

// Every question once, with its turns in all wordings.
function questionsIn(recordings) {
  const answered = recordings.flatMap((recording) => recording.turns).filter((turn) => turn.id);
  return [...Map.groupBy(answered, (turn) => `${turn.recording.subject}/${turn.id}`).values()].map((turns) => ({
    id: turns[0].id,
    subject: turns[0].recording.subject,
    turns,
    rulings: turns.filter((turn) => originOf(turn) === "rulings"),
    wordings: counted(turns.map((turn) => turn.text)),
  }));
}

const tally = (turns) =>
  counted(turns.map((turn) => turn.answer)).map(([answer, count]) =>
    element("span", { className: "tally" }, answerBadge(answer), ` × ${count} `),
  );

function questionRow({ id, subject, rulings, turns, wordings }) {
  const href = `question.html#${new URLSearchParams({ subject, id })}`;
  const golden = turns.find((turn) => turn.golden)?.golden;
  const about = [
    subjectNames.get(subject),
    wordings.length > 1 && plural(wordings.length, "wording"),
    golden && `golden: ${golden.answers.join(" or ")}`,
  ];
  return element(
    "li",
    { className: "question" },
    element("div", {}, element("a", { href, dir: "auto" }, wordings[0][0]), element("small", {}, about.filter(Boolean).join(" · "))),
    element("div", { className: "num" }, ...(rulings.length ? tally(rulings) : [element("small", {}, "no ruling")])),
  );
}
