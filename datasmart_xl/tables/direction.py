"""Whether more of a quantity is good or bad, as its label suggests. No value can show this."""

from datasmart_xl.tables.vocabulary import plain_words

_GAINS = """profit revenue sales income earning ebit npv irr roi return margin cash balance saving wealth
    surplus gain value worth portfolio fund pot payoff contribution yield remaining headroom gewinn umsatz
    ertrag benefice resultat ganancia beneficio ingreso lucro receita utile winst"""
_BURDENS = """cost spend expense loss claim duration delay days weeks finish completion overrun shortfall
    deficit debt liabilit penalt capex opex wait downtime payback kosten verlust dauer cout perte duree
    gasto perdida custo costi"""


def more_is_better(label: str) -> bool | None:
    """The first telling word decides, as in "Cost of sales" and "Profit after costs", or else none does."""
    words = plain_words(label).split()
    for word, following in zip(words, [*words[1:], ""], strict=False):
        # A cost saving is a saving.
        if word.startswith(tuple(_BURDENS.split())) or word.endswith("kosten"):
            return following.startswith("saving")
        if word.startswith(tuple(_GAINS.split())):
            return not following.startswith(("cost", "loss"))
    return None
