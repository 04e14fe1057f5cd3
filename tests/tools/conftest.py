from tests.tools.sample_tool import sample_tool

__all__ = ["sample_tool"]
