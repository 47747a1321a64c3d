// Labelling. Labels stay in the browser until they are saved as a sheet for goldens/.
"use strict";

const COLUMNS = ["subject", "question", "answer", "sample", "labelled_by", "note", "draw"];
const CHOICES = [["YES", "y"], ["NO", "n"], ["UNKNOWN", "u"], ["YES|UNKNOWN", "Y"], ["NO|UNKNOWN", "N"], ["", "x"]];
// Every page on disk shares one storage, so the key holds this report's place.
const STORAGE = `deep20-harness labels ${dataFolder}`;
let work = { by: "", labels: {} };
let groups = 0;

// The storage is read before each change, so that two tabs add to each other's work.
function changeWork(change) {
  let kept = !byId("unkept").hidden;
  try {
    if (!kept) work = JSON.parse(localStorage.getItem(STORAGE)) ?? work;
    change();
    kept = true;
    localStorage.setItem(STORAGE, JSON.stringify(work));
  } catch {
    if (!kept) change();
    byId("unkept").hidden = false;
  }
  byId("save").textContent = `Save ${plural(answered().length, "label")}`;
  byId("save").disabled = byId("forget").disabled = !answered().length;
}

const answered = () => Object.values(work.labels).filter((label) => label.answer);

// A leading apostrophe keeps a spreadsheet from running a cell. The harness takes it off again.
const sheetCell = (text = "") => `"${text.replace(/^(?='*[\s\x1c-\x1f\x85]*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;

function saveSheet() {
  // Work that was cleared, or done in another browser, lives on only in its sheet. So new work gets a new name.
  changeWork(() => (work.sheet ??= Date.now().toString(36)));
  if (!byId("by").reportValidity()) return;
  const by = byId("by").value.trim();
  const rows = [COLUMNS, ...answered().map((label) => COLUMNS.map((name) => ({ ...label, labelled_by: by })[name]))];
  // Without a byte order mark, Excel garbles accents.
  const text = `\ufeff${rows.map((row) => `${row.map(sheetCell).join(",")}\r\n`).join("")}`;
  const download = `labels-${fold(by).replaceAll(" ", "-")}-${work.sheet}.csv`;
  element("a", { href: URL.createObjectURL(new Blob([text], { type: "text/csv" })), download }).click();
  byId("saved").textContent = `Put ${download} into the workspace's goldens/ folder, in place of any file of that name.`;
}

function moveFrom(card, step) {
  const more = card.parentNode.nextElementSibling;
  if (step > 0 && !card.nextElementSibling && !more.hidden) more.click();
  const next = step > 0 ? (card.nextElementSibling ?? byId("save")) : (card.previousElementSibling ?? card);
  next.focus({ preventScroll: true });
  if (next.matches(".card")) next.scrollIntoView();
}

// Gives a card the controls for one row of the sheet. A card with no `row` is only moved through.
function labelled(card, row) {
  const decide = row && addDecision(card, row);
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
    else if (decide && answer !== undefined) {
      decide(answer);
      if (answer) moveFrom(card, 1);
    } else return;
    event.preventDefault();
  };
  return card;
}

function addDecision(card, row) {
  const key = JSON.stringify([row.sample, row.subject, row.question]);
  const save = (fields) => {
    changeWork(() => (work.labels[key] = { ...work.labels[key], ...row, ...fields }));
    showLabels();
  };
  const name = `answer-${groups++}`;
  const choices = CHOICES.map(([value]) => {
    const radio = element("input", { type: "radio", name, value, onchange: () => save({ answer: value }) });
    return element("label", {}, radio, value.replace("|", " or ") || "No label");
  });
  const note = element("input", { type: "text", maxLength: 2000, oninput: () => save({ note: note.value }) });
  const decision = element("fieldset", { className: "decision" }, element("legend", {}, "The right answer"), ...choices);
  decision.append(element("label", { className: "note" }, "Note", note));
  decision.dataset.key = key;
  card.append(decision);
  showLabel(decision);
  return (answer) => save({ answer });
}

function showLabel(decision) {
  const { answer = "", note = "" } = work.labels[decision.dataset.key] ?? {};
  decision.querySelector(`[value="${answer}"]`).checked = true;
  const field = decision.querySelector("[type=text]");
  if (field.value !== note) field.value = note;
  decision.parentNode.classList.toggle("done", Boolean(answer));
}

// Several suspects may be rulings on one question, and they share its label.
const showLabels = () => document.querySelectorAll(".decision").forEach(showLabel);

function showWork() {
  changeWork(() => {});
  byId("by").value = work.by;
  showLabels();
}

byId("by").oninput = () => changeWork(() => (work.by = byId("by").value));
byId("save").onclick = saveSheet;
byId("begin").onclick = () => {
  const list = byId("begin").closest("section").querySelector("ol");
  const open = () => list.querySelector(":scope > .card:has(.decision):not(.done)");
  while (!open() && !list.nextElementSibling.hidden) list.nextElementSibling.click();
  (open() ?? byId("save")).focus({ preventScroll: true });
  open()?.scrollIntoView();
};
byId("forget").onclick = () => {
  if (!confirm(`Remove ${plural(answered().length, "label")} from this browser? Sheets that you saved are not touched.`)) return;
  changeWork(() => (work = { by: work.by, labels: {} }));
  showLabels();
};
addEventListener("storage", showWork);
showWork();
