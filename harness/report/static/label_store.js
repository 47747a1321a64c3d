// The labels that this browser holds, and the sheets that they are saved in.
// A saved label never changes. A correction is a new label, which the harness prefers for its later time.
"use strict";

const COLUMNS = ["subject", "question", "answer", "sample", "labelled_by", "labelled_at", "note", "draw"];
// Firefox gives each page on disk a storage of its own, so every browser is made to do the same.
const STORAGE = `deep20-harness labels of ${document.querySelector(".labelling").dataset.list}`;
// A label has a card's `subject`, `id`, `sample` and `rows`, then `workspace`, `answer`, `note`, `by`
// and `at`, and once it is saved, the name of its `file` and the workspace that it was `savedFrom`.
// The newest is last.
let work = { by: "", labels: [] };
let isKept = true;
let workspace, knownSubjects, sheetNames;

function readWork() {
  try {
    if (isKept) work = JSON.parse(localStorage.getItem(STORAGE)) ?? work;
  } catch {
    isKept = false;
  }
}

// The storage is read before each change, so that two tabs add to each other's work.
function changeWork(change) {
  readWork();
  const result = change();
  try {
    localStorage.setItem(STORAGE, JSON.stringify(work));
  } catch {
    isKept = false;
  }
  return result;
}

// Reports of several workspaces may share an address, and a workspace may be made anew in another's place.
const isOurs = (label) => label.workspace.id === workspace.id && knownSubjects.has(label.subject);
const isUnsaved = (label) => Boolean(label.answer) && !label.file;
// A workspace that has moved has no page any more, so the page that saved its labels lists their sheet.
const isInOurSheet = (label) => Boolean(label.file) && (isOurs(label) || label.savedFrom === workspace.id);
const cardKey = ({ subject, id }) => `${subject}/${id}`;
const ourLabels = () => work.labels.filter(isOurs);
const author = () => work.by.trim();

// Changes the author's unsaved label on a card, or else adds one. Without `fields`, the newest unsaved one is taken back.
function setLabel(card, fields) {
  changeWork(() => {
    const earlier = ourLabels().filter((label) => cardKey(label) === cardKey(card));
    const open = earlier.findLast((label) => !label.file && (!fields || [author(), ""].includes(label.by)));
    const { answer = "", note = "" } = open ?? earlier.findLast((label) => label.by === author()) ?? {};
    // A correction must be later than what it corrects, even if the clock was put back.
    const at = Math.max(Date.now(), ...earlier.map((label) => label.at + 1));
    const { subject, id, sample, rows } = card;
    const about = { subject, id, sample, rows, workspace, sheetName: sheetNames.get(subject) };
    work.labels = work.labels.filter((label) => label !== open);
    if (fields) work.labels.push({ ...about, answer, note, ...fields, by: author(), at });
  });
}

// A leading apostrophe keeps a spreadsheet from running a cell. The harness takes it off again.
const sheetCell = (text = "") => `"${text.replace(/^(?='*[\s\x1c-\x1f\x85]*[=+\-@＝＋－＠])/, "'").replaceAll('"', '""')}"`;

const sheetRows = (label) =>
  label.rows.map((row) => {
    const cells = { ...label, ...row, subject: label.sheetName ?? label.subject, labelled_by: label.by, labelled_at: new Date(label.at).toISOString() };
    return COLUMNS.map((name) => cells[name]);
  });

// Downloads the labels that pass a test, under a name that no earlier sheet has, and returns that name.
function saveSheet(isChosen) {
  const stamp = new Date().toISOString().replace(/\D/g, "");
  const person = fold(author()).replaceAll(" ", "-").slice(0, 40);
  const download = `labels-${person}-${stamp.slice(0, 8)}-${stamp.slice(8)}.csv`;
  changeWork(() => {
    const labels = work.labels.filter(isChosen);
    for (const label of labels) Object.assign(label, { by: label.by || author(), file: download, savedFrom: workspace.id });
    const lines = [COLUMNS, ...labels.flatMap(sheetRows)].map((row) => `${row.map(sheetCell).join(",")}\r\n`);
    // Without a byte order mark, Excel garbles accents.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    element("a", { href, download }).click();
  });
  return download;
}
