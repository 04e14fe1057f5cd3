"""The VBA against a second grammar, which shares nothing with the interpreter and the linter."""

import re

import pytest
from antlr4 import CommonTokenStream, InputStream, PredictionMode
from antlr4_vba.vbaLexer import vbaLexer
from antlr4_vba.vbaParser import vbaParser

from datasmart_xl.hosts.excel import addin


def syntax_errors(source):
    # The grammar takes a module as it is after conditional compilation, and with its name.
    source = re.sub(r"(?m)^(#.*|Attribute .*)\n", "", source)
    parser = vbaParser(CommonTokenStream(vbaLexer(InputStream(f'Attribute VB_Name = "Module"\n{source}'))))
    parser._interp.predictionMode = PredictionMode.LL
    parser.startRule()
    return parser.getNumberOfSyntaxErrors()


@pytest.mark.parametrize("name", addin.sources())
def test_a_module_parses(name):
    assert not syntax_errors(addin.sources()[name])


def test_the_grammar_notices_a_mistake():
    assert syntax_errors("Sub Broken()\n    If True Then\nEnd Sub\n")
