// The controls for labelling: each card's answers, the keys, and the bar that says what is unsaved.
"use strict";

const CHOICES = [["YES", "y"], ["NO", "n"], ["UNKNOWN", "u"], ["YES|UNKNOWN", "Y"], ["NO|UNKNOWN", "N"]];
const toLabel = byId(document.querySelector(".labelling").dataset.list);
let groups = 0;
let lastSheet = "";
// What was asked for before a name was given. Enter in the name's field goes on with it.
let afterName;

const labellingReady = load("site").then((site) => {
  [workspace, knownSubjects, sheetNames] = [site.workspace, new Map(site.subjects), new Map(site.sheetNames)];
  changeWork(() => (work.by = byId("by").value || work.by));
  byId("by").oninput = () => changeWork(() => (work.by = byId("by").value));
  byId("begin").disabled = false;
  addEventListener("keydown", onPageKey);
  addEventListener("storage", () => {
    readWork();
    showWork();
  });
  showWork();
});

function withName(action) {
  afterName = byId("by").reportValidity() ? undefined : action;
  if (!afterName) action();
}

function save(isChosen = isOurs, whose = "the workspace's") {
  readWork();
  const isWanted = (label) => isUnsaved(label) && isChosen(label);
  if (work.labels.some(isWanted)) withName(() => announce(saveSheet(isWanted), whose));
}

function announce(file, whose) {
  lastSheet = `Your browser downloaded ${file}. Add it to ${whose} goldens/ folder.`;
  showWork();
}

function begin() {
  const open = () => toLabel.querySelector(":scope > .card:has(.decision):not(.done)");
  while (!open() && !toLabel.nextElementSibling.hidden) toLabel.nextElementSibling.click();
  (open() ?? byId("save")).focus({ preventScroll: true });
  open()?.scrollIntoView();
}

function onPageKey(event) {
  const key = event.key?.toLowerCase();
  if (event.altKey || event.repeat || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "s") return;
    save();
  } else if (key === "enter" && event.target === byId("by")) withName(afterName ?? begin);
  else if (key === "l" && !event.target.matches("[type=text], [type=search], select")) withName(begin);
  else return;
  event.preventDefault();
}

function moveFrom(card, step) {
  const more = card.parentNode.nextElementSibling;
  if (step > 0 && !card.nextElementSibling && !more.hidden) more.click();
  const next = step > 0 ? (card.nextElementSibling ?? byId("save")) : (card.previousElementSibling ?? card);
  next.focus({ preventScroll: true });
  if (next.matches(".card")) next.scrollIntoView();
}

// Gives a card the controls for one question's label. A card with no `question` is only moved through.
function labelled(card, question) {
  const decide = question && addDecision(card, question);
  card.tabIndex = 0;
  card.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
    const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
    const answer = CHOICES.find((choice) => choice[1] === key)?.[0];
    if (event.target.matches("[type=text]")) {
      if (key !== "enter" && key !== "escape") return;
      card.focus({ preventScroll: true });
    } else if (key === "s" || key === "z") moveFrom(card, key === "s" ? 1 : -1);
    else if (decide && key === "c") card.querySelector("[type=text]").focus();
    else if (decide && key === "x") decide();
    else if (decide && answer) {
      decide({ answer });
      moveFrom(card, 1);
    } else return;
    event.preventDefault();
  };
  return card;
}

// A card that shows only a subject and a question, and so no recorded answer.
function plainCard(question, number, ...rest) {
  const subject = element("span", { className: "soft" }, `${knownSubjects.get(question.subject) ?? question.subject} · `);
  const said = [element("span", { className: "number" }, `${number}`), element("span", {}, subject, theirs(question.rows[0].question))];
  const others = question.rows.slice(1).map((row) => element("p", { className: "soft" }, "Also worded: ", theirs(row.question)));
  return labelled(element("li", { className: "card" }, element("p", { className: "said" }, ...said), ...others, ...rest), question);
}

function addDecision(card, question) {
  const decide = (fields) => {
    setLabel(question, fields);
    showWork();
  };
  const name = `answer-${groups++}`;
  const choices = CHOICES.map(([answer]) => {
    const radio = element("input", { type: "radio", name, value: answer, onchange: () => decide({ answer }) });
    return element("label", {}, radio, answer.replace("|", " or "));
  });
  const note = element("input", { type: "text", maxLength: 2000, oninput: () => decide({ note: note.value }) });
  const decision = element(
    "fieldset",
    { className: "decision" },
    element("legend", {}, "The right answer"),
    ...choices,
    element("label", { className: "note" }, "Note", note),
    element("button", { type: "button", onclick: () => decide() }, "Take back"),
    element("small", { className: "status" }),
  );
  decision.dataset.key = cardKey(question);
  card.append(decision);
  showLabel(decision, newestLabels());
  return decide;
}

const newestLabels = () => new Map(ourLabels().map((label) => [cardKey(label), label]));

function showLabel(decision, newest) {
  const label = newest.get(decision.dataset.key);
  const { answer = "", note = "", by, file } = label ?? {};
  for (const radio of decision.querySelectorAll("[type=radio]")) radio.checked = radio.value === answer;
  const field = decision.querySelector("[type=text]");
  if (field.value !== note) field.value = note;
  const state = file ? `Saved in ${file}` : answer ? "Not saved yet" : "A note is saved only with an answer";
  decision.querySelector(".status").textContent = label ? `${state}${by ? ` · by ${by}` : ""}` : "";
  decision.querySelector("button").hidden = !label || Boolean(file);
  decision.parentNode.classList.toggle("done", Boolean(answer));
  decision.parentNode.classList.toggle("unsaved", Boolean(answer) && !file);
}

const textButton = (text, onclick) => element("button", { type: "button", className: "inline", onclick }, text);

// The page cannot know that a download arrived, so every sheet can be had again.
function sheetItem([file, labels]) {
  const [whose, other] = isOurs(labels[0]) ? ["the workspace's", ""] : ["that workspace's", " for another workspace"];
  const again = () => announce(saveSheet((label) => label.file === file), whose);
  return element("li", {}, theirs(file), ` holds ${plural(labels.length, "label")}${other}. `, textButton("Lost it? Download it again", again));
}

// Unsaved labels of another workspace are never mixed with this one's, and never dropped.
function strayNotice([id, labels]) {
  const isStray = (label) => !isOurs(label) && label.workspace.id === id;
  const text = `This browser also holds ${plural(labels.length, "unsaved label")} for another workspace, “${labels[0].workspace.name}”, or for this one before it moved. `;
  return element("p", { className: "flag" }, theirs(text), textButton("Save as a separate sheet", () => save(isStray, "that workspace's")));
}

function showWork() {
  const ours = ourLabels();
  const unsaved = ours.filter(isUnsaved).length;
  const state = unsaved ? `${plural(unsaved, "label")} not saved yet.` : ours.some((label) => label.file) ? "Every label on this page is saved." : "";
  const hint = "Labels wait in this browser until you save them. Audit and Sample each save their own.";
  if (byId("by").value !== work.by) byId("by").value = work.by;
  byId("saved").textContent = `${state} ${lastSheet || hint}`.trim();
  byId("save").textContent = unsaved ? `Save ${plural(unsaved, "label")}` : "Save";
  byId("save").disabled = !unsaved;
  byId("begin").textContent = ours.length ? "Resume labelling" : "Start labelling";
  byId("unkept").hidden = isKept;
  const sheets = Map.groupBy(work.labels.filter(isInOurSheet), (label) => label.file);
  byId("mine").hidden = !ours.length && !sheets.size;
  byId("sheets").replaceChildren(...[...sheets].map(sheetItem));
  byId("forget").hidden = !sheets.size;
  const strays = work.labels.filter((label) => isUnsaved(label) && !isOurs(label));
  byId("strays").replaceChildren(...[...Map.groupBy(strays, (label) => label.workspace.id)].map(strayNotice));
  const newest = newestLabels();
  document.querySelectorAll(".decision").forEach((decision) => showLabel(decision, newest));
}

// A question that a golden covers has left the other list, so its label is corrected here.
const showMine = () => fill(byId("mine-list"), [...newestLabels().values()].sort((a, b) => b.at - a.at), plainCard, 10);

byId("save").onclick = () => save();
byId("begin").onclick = () => withName(begin);
byId("mine").ontoggle = showMine;
byId("forget").onclick = () => {
  if (!confirm("Remove the saved labels from this browser? Their sheets and your unsaved labels stay.")) return;
  changeWork(() => (work.labels = work.labels.filter((label) => !isInOurSheet(label))));
  showWork();
  showMine();
};
addEventListener("beforeunload", (event) => !isKept && work.labels.some(isUnsaved) && event.preventDefault());
