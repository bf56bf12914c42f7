"""From a ranking to a mailed and measured campaign. Nothing here fits a model."""
