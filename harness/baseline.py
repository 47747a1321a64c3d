"""A Guesser that needs no model. Copy it, change it, and play it as `FILE.py:guess`.

It is a closed-world reference: it can only name the candidates in its table, so its score says
nothing about how a model would do. Each turn it weighs the candidates by the answers so far, then
guesses the favourite or asks the question that splits the weight most evenly.
"""

import random
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from harness import Ask, Guess, View

Share = Annotated[float, Field(ge=0, le=1)]

CONFIDENCE = 0.6
"""Guess once one candidate has this share of the weight."""
ERROR_RATE = 0.1
"""How often an answer is taken to be wrong. Above zero, no single answer rules anyone out."""

QUESTIONS = {
    "person": {
        "woman": "Is this person a woman?",
        "europe": "Was this person born in Europe?",
        "1900": "Was this person born before 1900?",
        "1850": "Was this person born before 1850?",
        "science": "Is this person known for science or mathematics?",
        "arts": "Is this person known as an artist or a writer?",
        "ruler": "Was this person a ruler or a head of state?",
        "nobel": "Did this person win a Nobel Prize?",
    },
    "fictional_character": {
        "human": "Is the character human?",
        "male": "Is the character male?",
        "british": "Is the character from a British work?",
        "comic": "Did the character first appear in a comic?",
        "1950": "Did the character first appear before 1950?",
        "magic": "Does the character have magical powers?",
        "crime": "Does the character solve or fight crime?",
    },
    "mythological_figure": {
        "god": "Is the figure a god or a goddess?",
        "male": "Is the figure male?",
        "greek": "Is the figure from Greek mythology?",
        "norse": "Is the figure from Norse mythology?",
        "warrior": "Is the figure a warrior?",
        "storm": "Is the figure associated with thunder?",
    },
    "video_game_character": {
        "human": "Is the character human?",
        "animal": "Is the character an animal?",
        "nintendo": "Is the character from a Nintendo game?",
        "japan": "Was the character created in Japan?",
        "1990": "Did the character first appear before 1990?",
        "weapon": "Does the character carry a weapon?",
    },
    "thing": {
        "made": "Is it made by humans?",
        "alive": "Is it a living thing or part of one?",
        "held": "Is it held in the hand when used?",
        "outdoors": "Is it mostly used or found outdoors?",
        "metal": "Is it made at least partly of metal?",
        "fabric": "Is it made at least partly of fabric?",
        "power": "Does it need electricity?",
    },
}

# For each candidate: a description for the Validator, and the questions that it answers YES.
CANDIDATES = {
    "person": {
        "Ada Lovelace": ("English mathematician", "woman europe 1900 1850 science"),
        "Albert Einstein": ("Physicist of relativity", "europe 1900 science nobel"),
        "Albert Schweitzer": ("Doctor and theologian", "europe 1900 nobel"),
        "Cleopatra": ("Queen of Egypt", "woman 1900 1850 ruler"),
        "Frida Kahlo": ("Mexican painter", "woman arts"),
        "Genghis Khan": ("Founder of the Mongol Empire", "1900 1850 ruler"),
        "Jane Austen": ("English novelist", "woman europe 1900 1850 arts"),
        "Marie Curie": ("Pioneer of radioactivity", "woman europe 1900 science nobel"),
        "Nelson Mandela": ("President of South Africa", "ruler nobel"),
        "Stephen King": ("American horror novelist", "arts"),
    },
    "fictional_character": {
        "Batman": ("Gotham's masked hero", "human male comic 1950 crime"),
        "Garfield": ("Comic-strip cat", "male comic"),
        "Harry Potter": ("Boy wizard", "human male british magic"),
        "Miss Marple": ("Village sleuth", "human british 1950 crime"),
        "Sherlock Holmes": ("Victorian detective", "human male british 1950 crime"),
        "Winnie-the-Pooh": ("Honey-loving bear", "male british 1950"),
    },
    "mythological_figure": {
        "Achilles": ("Greek hero at Troy", "male greek warrior"),
        "Anubis": ("Egyptian god of the dead", "god male"),
        "Athena": ("Greek goddess of wisdom", "god greek warrior"),
        "Loki": ("Norse trickster", "god male norse"),
        "Thor": ("Norse god of thunder", "god male norse warrior storm"),
        "Zeus": ("King of the Greek gods", "god male greek storm"),
    },
    "video_game_character": {
        "Lara Croft": ("Heroine of Tomb Raider", "human weapon"),
        "Link": ("Hero of the Zelda games", "human nintendo japan 1990 weapon"),
        "Mario": ("Nintendo's plumber", "human nintendo japan 1990"),
        "Pac-Man": ("Yellow maze runner", "japan 1990"),
        "Pikachu": ("Electric Pokémon", "animal nintendo japan"),
        "Sonic": ("Sega's blue hedgehog", "animal japan"),
    },
    "thing": {
        "Bike pump": ("Inflates bicycle tyres", "made held outdoors metal"),
        "Door handle": ("Opens a door", "made held metal"),
        "Eyebrow": ("Hair above the eye", "alive"),
        "Hair dryer": ("Blows hot air", "made held metal power"),
        "Moon": ("Earth's satellite", ""),
        "Spider web": ("Silk trap spun by a spider", "outdoors"),
        "Tent": ("Portable shelter", "made outdoors metal fabric"),
        "Umbrella": ("Keeps off the rain", "made held outdoors metal fabric"),
    },
}


@dataclass
class Candidate:
    guess: Guess
    yes_to: set[str]
    weight: float = 1


def guess(
    view: View, confidence: Share = CONFIDENCE, error_rate: Share = ERROR_RATE
) -> Ask | Guess:
    """The next move. Ties are broken by the turn's seed, so rounds differ but can be repeated."""
    category = view.category if view.category in CANDIDATES else "thing"
    candidates = weigh(category, view, error_rate)
    dice = random.Random(view.seed)
    favourite = max(candidates, key=lambda candidate: (candidate.weight, dice.random()))
    asked = {step.action for step in view.history}
    unasked = [text for text in QUESTIONS[category].values() if Ask(text) not in asked]
    if view.must_guess or not unasked or favourite.weight >= confidence:
        return favourite.guess

    def imbalance(question: str) -> float:
        yes = sum(candidate.weight for candidate in candidates if question in candidate.yes_to)
        return round(abs(yes - 0.5), 6)

    return Ask(min(unasked, key=lambda question: (imbalance(question), dice.random())))


def weigh(category: str, view: View, error_rate: float = ERROR_RATE) -> list[Candidate]:
    """The candidates not yet rejected, with weights that sum to one."""
    questions = QUESTIONS[category]
    candidates = [
        Candidate(Guess(name, description), {questions[trait] for trait in traits.split()})
        for name, (description, traits) in CANDIDATES[category].items()
    ]
    tried = {step.action for step in view.history}
    candidates = [one for one in candidates if one.guess not in tried] or candidates
    for step in view.history:
        if isinstance(step.action, Ask) and step.answer != "UNKNOWN":
            said_yes = step.answer in ("YES", "RATHER_YES")
            for one in candidates:
                agrees = (step.action.question in one.yes_to) == said_yes
                one.weight *= 1 - error_rate if agrees else error_rate
    whole = sum(one.weight for one in candidates)
    for one in candidates:
        one.weight = round(one.weight / whole, 9) if whole else 1 / len(candidates)
    return candidates
