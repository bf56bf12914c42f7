"""How well scores rank and forecast a yes-or-no outcome."""
