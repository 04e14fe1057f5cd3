"""Gets the numerical code ready, so that no formula waits for the compiler."""

import importlib
import pkgutil
import platform
import sys
from collections.abc import Callable

from datasmart_xl.hosts.checks import Check
from datasmart_xl.tools.core.registry import all_tools

_PACKAGES = ("datasmart_xl.analytics", "datasmart_xl.compiler", "datasmart_xl.solver")
# These load on first use, so nothing else here would show that one is broken.
_LIBRARIES = (
    "babel charset_normalizer formualizer highspy holidays huggingface_hub ironcalc markdown_it onnxruntime "
    "pulp python_calamine scipy.optimize scipy.stats sklearn.ensemble tokenizers xlsxwriter"
)


def warm_ups() -> list[Callable[[], None]]:
    """The `warm_up` of each module that has kernels."""
    modules = (
        importlib.import_module(module.name)
        for package in _PACKAGES
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    )
    return list(dict.fromkeys(module.warm_up for module in modules if hasattr(module, "warm_up")))


def compile_kernels(say: Callable[[str], object]) -> None:
    say("Compiling the numerical code. The first time, this takes a minute or two.")
    for warm_up in warm_ups():
        warm_up()


def library_check() -> Check:
    name = "DataSmart and its libraries load"
    try:
        warm_ups()
        all_tools()
        for library in _LIBRARIES.split():
            importlib.import_module(library)
    except (ImportError, OSError) as failure:
        return Check(name, False, str(failure), "Run the installer again.")
    return Check(name, True, f"Python {platform.python_version()}, {sys.executable}")
