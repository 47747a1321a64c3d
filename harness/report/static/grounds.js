// What is known of one answer: its evidence and votes, and what goldens and the audit say of it.
"use strict";

const NAMED = 3;
const flag = (kind, ...children) => element("div", { className: `flag ours ${kind}` }, ...children);
const bold = (text) => element("b", {}, text);
const listOf = (className, items) => element("ul", { className }, ...items.map((parts) => element("li", {}, ...parts)));

async function detailsOf({ name, run, file }) {
  const { rounds, texts } = await load(`details/${run}/${file}`);
  return { ...rounds[name], texts };
}

function turnLink(name, n, withSubject = true) {
  const [run, subject, number] = name.split("/");
  if (!runNames.has(run)) return theirs(`${name}, turn ${n} (not in this report)`);
  const candidate = recordings.get(name)?.candidate;
  const who = [candidate ? `By ${candidate}` : runNames.get(run), withSubject && subjectNames.get(subject)];
  const when = /^\d+$/.test(number) ? `, round ${number}, turn ${n}` : "";
  return element("a", { href: address({ name }, n) }, who.filter(Boolean).join(" · ") + when);
}

function questionLink({ recording, id, guess }) {
  const href = questionAddress(recording.subject, id);
  return element("a", { className: "onward", href }, `All answers to this ${guess ? "guess" : "question"}`);
}

const goldenWords = ({ answers, note, place }) => [answers.join(" or "), note && theirs(`: ${note}`), small(theirs(place))];
const verdictFlag = (verdict, golden) => flag(verdict, bold(`${words.verdicts[verdict]}.`), " The golden is ", ...goldenWords(golden));

const disputeFlag = (sides) =>
  flag("suspect", bold("Disputed."), " These goldens cannot all be right, so none counts.", listOf("votes", sides.map(goldenWords)));

const suspectFlag = (reasons) => reasons && flag("suspect", bold("Suspect:"), listOf("facts", reasons.map((reason) => [theirs(reason)])));

// Flags the rulings that answered a turn's question otherwise. Call `questionsIn` on every run first.
function differingFlag({ question, answer }) {
  const others = question.rulings.filter((other) => side(other.answer) !== side(answer));
  others.sort((a, b) => (a.answer === "UNKNOWN") - (b.answer === "UNKNOWN"));
  const items = others.slice(0, NAMED).map((other) => [answerBadge(other.answer), " ", turnLink(other.recording.name, other.n, false)]);
  if (others[NAMED]) items.push(["And", ...tally(others.slice(NAMED))]);
  return others.length > 0 && flag("differing", bold("Answered otherwise in:"), listOf("votes", items));
}

const opinionFlags = ({ recording, n }) =>
  (opinions.get(`${recording.name}#${n}`) ?? []).map(([by, answer]) => flag("", "Second opinion by ", theirs(`${by}: `), answerBadge(answer)));

function evidenceItem([excerpt, url, host, kind, confirmed], check) {
  // Only web addresses become links: a model can cite `javascript:` too.
  const isLink = /^https?:\/\/[^\s\x00-\x1f]+$/i.test(url ?? "");
  const shortened = url?.length > 80 ? `${url.slice(0, 79)}…` : url;
  // The subject's notes are the only text without an address in which a quote can be found.
  const unaddressed = confirmed === "quote_found" ? "The subject's notes" : "No source given";
  const source = isLink ? element("a", { href: url, rel: "noopener noreferrer" }, shortened) : theirs(url || host || unaddressed);
  return element(
    "li",
    {},
    ...(kind === "quotation" ? [element("q", {}, excerpt)] : ["Summary: ", theirs(excerpt)]),
    small(source, !(check && confirmed === "model_reported") && ` · ${words.confirmations[confirmed]}`),
    check && element("small", { className: `quote ${check[0]}` }, theirs(check[1])),
  );
}

function voteItem([role, answer, rationale, basis]) {
  const why = [rationale, basis && basis !== "evidence" && `(basis: ${basis.replaceAll("_", " ")})`].filter(Boolean).join(" ");
  return [element("span", { className: "ours" }, role), " ", answerBadge(answer), " ", element("bdi", { className: "soft" }, why)];
}

const sourceLine = ([round, n, question, answer, panel]) => small(turnLink(round, n, false), theirs(`: ${question} ${answer}, by ${panel}`));
let quoteChecks;

function grounds(turn, { reuse, sources = [], rationale, evidence, omitted, votes, made }) {
  const check = (place) => quoteChecks.get(`${turn.recording.name}#${turn.n}#${place + 1}`);
  return [
    reuse && flag("reuse", bold(theirs(reuse)), ...sources.map(sourceLine)),
    rationale && element("p", {}, theirs(rationale)),
    evidence && element("ol", { className: "evidence" }, ...evidence.map((item, place) => evidenceItem(item, check(place)))),
    omitted && small(`${plural(omitted, "source")} not kept.`),
    votes && listOf("votes", votes.map(voteItem)),
    made && small(made),
  ].filter(Boolean);
}

async function loadGrounds(recording) {
  const [details, quotes] = await Promise.all([detailsOf(recording), load("quotes")]);
  quoteChecks ??= new Map(quotes);
  return details;
}

// An element that fills once the turn's evidence has arrived.
function groundsOf(turn) {
  const place = element("div", { className: "grounds" });
  loadGrounds(turn.recording).then(({ turns }) => {
    const shown = grounds(turn, turns[turn.recording.turns.indexOf(turn)]);
    place.append(...(shown.length ? shown : [small("No evidence is on record.")]));
    explain(place);
  });
  return place;
}
