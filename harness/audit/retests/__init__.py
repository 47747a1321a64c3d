"""A candidate panel's second opinions, held against the recorded rulings and the goldens."""
