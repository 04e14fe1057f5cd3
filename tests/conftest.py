import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def private_user_folders(tmp_path_factory):
    """Keeps tests away from the real per-user folders."""
    os.environ["DATASMART_XL_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def sample_tool(monkeypatch):
    """Declares the button of tests/tools/sample_tool.py for one test."""
    from datasmart_xl.tools.core import declaration, registry
    from tests.tools.sample_tool import largest, suggest

    real = registry.all_tools()
    monkeypatch.setattr(declaration, "DECLARED", {})
    declaration.tool("Largest", group="Explore", icon="", suggest=suggest)(largest)
    monkeypatch.setitem(real, "largest", declaration.DECLARED["largest"])
