"use strict";

bindForm(({ q, ...wanted }) => {
  const matches = searchFor(q);
  const fits = (card) =>
    Object.entries(wanted).every(([name, value]) => !value || card.dataset[name] === value) &&
    (!matches || matches(card.querySelector(".said bdi").textContent));
  for (const section of document.querySelectorAll(".filtered")) {
    const cards = [...section.querySelectorAll("article")];
    for (const card of cards) card.hidden = !fits(card);
    const shown = cards.filter((card) => !card.hidden).length;
    section.querySelector(".count").textContent = shown < cards.length ? `${shown} of ${cards.length} fit the filters.` : "";
  }
});
