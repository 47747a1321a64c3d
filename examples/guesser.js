// A Guesser in JavaScript. Play it with: harness eval --guesser "cmd:node guesser.js"
// It reads one line of JSON for each turn, and writes one. Logging goes to standard error.

const QUESTIONS = {
  person: "Was this person born in Europe?",
  fictional_character: "Is the character human?",
};

// By category: whom to guess after YES, and whom otherwise.
const CANDIDATES = {
  person: [
    ["Ada Lovelace", "English mathematician"],
    ["Frida Kahlo", "Mexican painter"],
  ],
  fictional_character: [
    ["Sherlock Holmes", "Victorian detective"],
    ["Garfield", "Comic-strip cat"],
  ],
  mythological_figure: [["Thor", "Norse god of thunder"]],
  video_game_character: [["Pac-Man", "Yellow maze runner"]],
  thing: [["Umbrella", "Keeps off the rain"]],
};

const ask = (question) => ({ action: "ASK", question, name: null, description: null });
const guess = ([name, description]) => ({ action: "GUESS", question: null, name, description });

function move({ category, history, must_guess }) {
  if (category in QUESTIONS && history.length === 0 && !must_guess) return ask(QUESTIONS[category]);
  const candidates = CANDIDATES[category] ?? CANDIDATES.thing;
  const favourite = history[0]?.answer === "NO" ? 1 : 0;
  const tried = history.filter((step) => step.action?.name).length;
  return guess(candidates[(favourite + tried) % candidates.length]);
}

import("node:readline").then(({ createInterface }) =>
  createInterface({ input: process.stdin }).on("line", (line) => {
    console.log(JSON.stringify({ result: move(JSON.parse(line)) }));
  }),
);
