// One round or log, with every turn.
"use strict";

const pre = (text) => element("pre", {}, text);
const isDoubted = (turn) => (turn.verdict ?? "acceptable") !== "acceptable" || Boolean(doubtsOn(turn));
let drawn;

function output([texts, canonical, finish], open) {
  return element(
    "details",
    { open },
    element("summary", {}, `Guesser output${canonical ? ", as normalised by the source" : ""}`),
    ...texts.map((text) => (text === null ? element("p", { className: "soft" }, "The source did not keep it.") : pre(text))),
    finish && small(`Finish reason: ${finish}`),
  );
}

function whyItMoved(texts) {
  if (!texts) return null;
  const shown = texts.flatMap(([heading, text]) => [small(theirs(heading)), pre(text)]);
  return element("details", { className: "why" }, element("summary", {}, "Why the Guesser made this move"), ...shown);
}

function turnCard(n, said, ...rest) {
  const line = element("p", { className: "said" }, element("span", { className: "number" }, `${n}`), ...said);
  return element("li", { id: `turn-${n}`, className: "card", tabIndex: -1 }, line, ...rest);
}

function ruledCard(turn, detail, why) {
  const [name, ...description] = turn.guess ? turn.text.split(" | ") : [turn.text];
  const notes = [description.join(" | "), turn.part === null && "not counted"].filter(Boolean).join(" · ");
  const disputed = disputes.get(questionKey(turn));
  return turnCard(
    turn.n,
    [element("span", {}, theirs(name), notes && small(theirs(notes))), answerBadge(turn.answer)],
    turn.note && element("p", { className: turn.blamesPanel ? "spent blamed" : "spent" }, turn.note),
    turn.golden && verdictFlag(turn.verdict, turn.golden),
    disputed && disputeFlag(disputed),
    suspectFlag(doubtsOn(turn)),
    isDoubted(turn) && differingFlag(turn),
    ...opinionFlags(turn),
    ...grounds(turn, detail),
    turn.id && questionLink(turn),
    detail.output && output(detail.output, !turn.id),
    whyItMoved(why),
  );
}

function draw(recording, { summary, facts, setup, last, why, turns, texts }) {
  const [subject, run] = [subjectNames.get(recording.subject), runNames.get(recording.run)];
  const which = isLog(recording) ? "outside a game" : `round ${recording.number}`;
  document.title = `${subject}, ${which} · ${run}`;
  const runLink = element("a", { href: `rounds.html#${new URLSearchParams({ run: recording.run })}` }, run);
  const stats = [["Run", runLink], ...Object.entries(facts).filter(([name, value]) => name !== "Guesser" || value !== run)];
  const prompts = Object.entries(setup).flatMap(([name, place]) => [element("h3", {}, name), pre(texts[place])]);
  const cells = recording.turns.map((turn) => cell("a", turn, { href: address(recording, turn.n), ariaLabel: `Turn ${spoken(turn)}` }));
  byId("heading").replaceChildren(theirs(subject), element("span", { className: "soft" }, ` ${which}`));
  byId("summary").replaceChildren(
    element("p", { className: "lead" }, summary),
    ...(recording.doubts ?? []).map((doubt) => element("p", { className: "caution" }, theirs(doubt))),
  );
  byId("stats").replaceChildren(...stats.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
  byId("strip").replaceChildren(...cells);
  byId("setup").replaceChildren(...prompts, element("h3", {}, "In a terminal"), pre(`harness show ${recording.name}`));
  byId("turns").replaceChildren(...recording.turns.map((turn, place) => ruledCard(turn, turns[place], why[turn.n])));
  const next = recording.turns.length + 1;
  if (last || why[next]) byId("turns").append(turnCard(next, [theirs(last || "No move yet")], whyItMoved(why[next])));
  explain(byId("round"));
}

async function open() {
  const { round = "", turn } = Object.fromEntries(addressed());
  await recordingsOf([round.split("/")[0]]);
  const recording = recordings.get(round);
  notify(recording ? "" : `This report has no round named “${round}”. Look for it under Rounds.`);
  if (recording && recording !== drawn) {
    // Only a doubted answer is set beside those of other runs, so most rounds need none of them.
    if (recording.turns.some(isDoubted)) questionsIn((await recordingsOf()).filter((other) => other.subject === recording.subject));
    draw(recording, await loadGrounds(recording));
    drawn = recording;
    scrollTo(0, 0);
  }
  byId("round").hidden = !recording;
  document.querySelector(".target")?.classList.remove("target");
  const target = byId(`turn-${turn}`);
  target?.classList.add("target");
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
}

addEventListener("hashchange", open);
// A link to the turn that the address already names changes no address.
byId("strip").addEventListener("click", ({ target }) => target.hash === location.hash && open());
open();
