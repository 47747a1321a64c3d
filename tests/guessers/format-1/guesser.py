import knobs

from harness import Ask, Guess


def guess(view):
    return Ask("Does it pour?") if len(view.history) < knobs.N else Guess("Teapot", "A pot")
