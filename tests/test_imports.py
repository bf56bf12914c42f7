import subprocess
import sys

DRAW_EVERYTHING = """
import importlib, pkgutil, sys
import dashboard.launch, dashboard.charts, dashboard.components, dashboard.report
for package in (dashboard.charts, dashboard.components, dashboard.report):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
print(sorted({"pymc", "nutpie", "catboost", "sklearn", "numba"} & sys.modules.keys()))
"""


def test_drawing_a_page_loads_no_fitting_library():
    loaded = subprocess.check_output([sys.executable, "-c", DRAW_EVERYTHING], text=True)
    assert loaded.strip() == "[]"
