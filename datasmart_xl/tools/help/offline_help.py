"""Help: the reference as one web page that needs no network."""

from itertools import pairwise

from datasmart_xl.errors import InputError
from datasmart_xl.folders import home
from datasmart_xl.tools.core.declaration import Outcome, tool
from datasmart_xl.tools.help.reference import anchor, pages
from datasmart_xl.tools.sheets import styles

_PAGE = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>DataSmart XL help</title><style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 58em; margin: 0 auto; padding: 3em 1em; }}
nav {{ position: fixed; inset: 0 0 auto; padding: .5em 1em; background: #{styles.INK}; }}
nav a {{ color: white; margin-right: 1.5em; }}
h1, h2, h3 {{ color: #{styles.INK}; scroll-margin-top: 3rem; }}
h3 {{ margin-top: 2em; border-top: 1px solid #ddd; padding-top: .6em; }}
table {{ border-collapse: collapse; margin: 1em 0; }}
th, td {{ border: 1px solid #ddd; padding: .25em .6em; text-align: left; vertical-align: top; }}
th, pre, code {{ background: #f3f4f6; }}
p code {{ overflow-wrap: anywhere; }}
pre {{ padding: .6em; overflow-x: auto; }}
</style></head><body>
<nav><a href="#functions.functions">Functions</a><a href="#ribbon.buttons">Buttons</a></nav>
"""


@tool("Help", group="Help", icon="Help", order=30, needs_workbook=False)
def help(context: None) -> Outcome:
    """Opens the reference for every function and button in your browser. It needs no network."""
    path = home() / "help" / "DataSmart help.html"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(help_page(), encoding="utf-8")
    except OSError as failure:
        raise InputError(f"{path} could not be written: {failure.strerror}.") from failure
    return Outcome(open_path=path)


def help_page() -> str:
    sections = (_section(name.removesuffix("md"), text) for name, text in pages().items())
    return _PAGE + "".join(sections) + "</body></html>\n"


def _section(prefix: str, text: str) -> str:
    """The prefix keeps apart a function and a button that share a name."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt().enable("table")
    tokens = markdown.parse(text.replace("](#", f"](#{prefix}"))
    for token, content in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", prefix + anchor(content.content))
    return markdown.renderer.render(tokens, markdown.options, {})
