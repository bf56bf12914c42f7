"""Arrays in, fitted models out. Nothing here knows of donors or clicks."""
