// The rounds and logs, with what goldens and the audit say of them, and the ways to list them.
"use strict";

const GLYPHS = { YES: "Y", RATHER_YES: "y", NO: "–", RATHER_NO: "n", UNKNOWN: "?" };
const WASTED = ["known", "junk", "repeated_guess"];
const recordings = new Map();
let turnFields, runNames, subjectNames, words, goldens, disputes, suspects, opinions;

const ready = Promise.all([load("site"), load("remarks")]).then(([site, remarks]) => {
  [turnFields, runNames, subjectNames, words] = [site.turnFields, new Map(site.runs), new Map(site.subjects), site.words];
  [goldens, disputes, opinions] = [remarks.goldens, remarks.disputes, remarks.opinions].map((pairs) => new Map(pairs));
  suspects = new Map(remarks.suspects.map((suspect) => [`${suspect.round}#${suspect.n}`, suspect.reasons]));
  for (const [name, names] of [["run", runNames], ["subject", subjectNames]]) {
    const options = [...names].map(([value, text]) => element("option", { value }, text));
    document.querySelector(`select[name=${name}]`)?.append(...options);
  }
});

// The recordings of these runs, or of all in the order of the leaderboard.
async function recordingsOf(runs) {
  await ready;
  const known = (runs ?? [...runNames.keys()]).filter((run) => runNames.has(run));
  const rows = (await Promise.all(known.map((run) => load(`runs/${run}`)))).flat();
  return rows.map((row) => recordings.get(row.name) ?? addRecording(row));
}

function addRecording(row) {
  const [run, subject] = row.name.split("/");
  const recording = { ...row, run, subject };
  recording.turns = row.turns.map((values) => {
    const turn = { recording };
    turnFields.forEach((name, place) => (turn[name] = values[place]));
    turn.golden = turn.id ? goldens.get(`${subject}/${turn.text}`) : undefined;
    turn.verdict = turn.golden && (turn.golden.faulty[turn.answer] ?? "acceptable");
    return turn;
  });
  recordings.set(row.name, recording);
  return recording;
}

const isLog = (recording) => !recording.number;
const turnAt = (round, n) => recordings.get(round)?.turns.find((turn) => turn.n === n);
const doubtsOn = ({ recording, n }) => suspects.get(`${recording.name}#${n}`);
const questionKey = (turn) => `${turn.recording.subject}/${turn.id}`;
const side = (answer) => answer.replace("RATHER_", "");
const address = ({ name }, turn) => `round.html#${new URLSearchParams(turn ? { round: name, turn } : { round: name })}`;
const questionAddress = (subject, id) => `question.html#${new URLSearchParams({ subject, id })}`;

const answerBadge = (answer) =>
  element("span", { className: `answer ${answer.toLowerCase() || "violation"}` }, answer.replace("_", " ") || "FORMAT ERROR");

const spoken = (turn) =>
  [`${turn.n}.`, turn.text, turn.answer, turn.verdict === "wrong" && "(wrong answer)", turn.note && `[${turn.note}]`].filter(Boolean).join(" ");

// A cell's glyph and shape say all that its colour does.
function cell(tag, turn, properties, marked) {
  const blamed = turn.blamesPanel && turn.part;
  const flags = { guess: turn.guess, wrong: turn.verdict === "wrong", estimated: turn.estimated, blamed, wasted: !blamed && WASTED.includes(turn.part), marked };
  const classes = ["cell", turn.answer.toLowerCase() || "violation", ...Object.keys(flags).filter((flag) => flags[flag])];
  return element(tag, { className: classes.join(" "), title: spoken(turn), ...properties }, GLYPHS[turn.answer] ?? "!");
}

// A strip is one link, since a cell is too small to tap. A pointer picks the turn that it opens.
function strip(recording, isMarked) {
  const link = element("a", { className: "strip", href: address(recording), tabIndex: -1, ariaHidden: "true" });
  for (const turn of recording.turns) {
    const onpointerenter = () => (link.href = address(recording, turn.n));
    link.append(cell("span", turn, { onpointerenter }, isMarked(turn)));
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
    element("div", {}, element("a", { href: address(recording) }, title), subtitle && small(subtitle)),
    element("div", { className: "num" }, shown, small(outcome)),
    element(
      "div",
      { className: "course" },
      recording.turns.length > 0 && strip(recording, isMarked),
      reason && small(reason),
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

// Every question once, with its turns in all wordings. Each of those turns gets its `question`.
function questionsIn(some) {
  const answered = some.flatMap((recording) => recording.turns).filter((turn) => turn.id);
  return [...Map.groupBy(answered, questionKey)].map(([key, turns]) => {
    const question = {
      id: turns[0].id,
      subject: turns[0].recording.subject,
      turns,
      rulings: turns.filter((turn) => originOf(turn) === "rulings"),
      wordings: counted(turns.map((turn) => turn.text)),
      disputed: disputes.get(key),
    };
    for (const turn of turns) turn.question = question;
    return question;
  });
}

const tally = (turns) =>
  counted(turns.map((turn) => turn.answer)).map(([answer, count]) =>
    element("span", { className: "tally" }, answerBadge(answer), ` × ${count} `),
  );

function questionRow({ id, subject, rulings, turns, wordings, disputed }) {
  const href = questionAddress(subject, id);
  const golden = turns.find((turn) => turn.golden)?.golden;
  const about = [
    subjectNames.get(subject),
    `asked ${plural(turns.length, "time")}`,
    wordings.length > 1 && plural(wordings.length, "wording"),
    golden && `golden: ${golden.answers.join(" or ")}`,
    disputed && "its goldens are disputed",
  ];
  return element(
    "li",
    { className: "question" },
    element("div", {}, element("a", { href, dir: "auto" }, wordings[0][0]), small(about.filter(Boolean).join(" · "))),
    element("div", { className: "num" }, ...(rulings.length ? tally(rulings) : [small("no ruling")])),
  );
}
