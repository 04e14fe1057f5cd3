"""Every word that is looked for in a header or a label. A word only suggests; the values must agree.

Only modules in `tables` use this. Words are written in small letters without accents, `_` stands for a
space, and `*` lets other letters join on at that end, as in German compounds and in Chinese.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, Literal

from datasmart_xl.cells.calendar_words import unit_named

Topic = Literal[
    "id", "number", "counter", "address_code", "name", "customer", "order", "item", "item_group", "entity",
    "category", "rating", "time", "money", "quantity", "amount", "price", "level", "size", "ratio", "total",
    "average", "statistic", "outcome", "text", "label", "link_start",
    "link_end", "note", "test_data", "new_data", "gain", "burden", "chance", "estimate", "spread",
]  # fmt: skip

# A PivotTable made from whole columns ends in an empty row and column with this label.
PIVOT_BLANK = "(blank)"

_CUSTOMER = """customer cust client user member shopper buyer account donor guest patient subscriber
    cardholder household kunde kunden klant kund kunder cliente klient asiakas usuario utilisateur acheteur
    *客户* *顧客* клиент"""
_ORDER = """order basket invoice transaction trans txn receipt ticket cart booking bill bestellung bestell
    auftrag auftrags rechnung rechnungs beleg bon commande facture panier pedido factura fatura ordine fattura
    bestelling factuur zamowienie *订单* *注文* заказ"""
_ITEM = """item product prod offer deal article sku stock material part artikel produkt produit producto
    articulo produto artigo prodotto articolo vara *产品* *商品* товар"""
_MONEY = """amount amt sales revenue turnover spend spent spending paid value gross net *umsatz *umsatze
    *betrag erlos montant ventes chiffre importe monto ventas ingresos valor vendas receita importo vendite
    fatturato ricavi bedrag omzet belopp forsaljning kwota sprzedaz *金额* *销售额* *売上* выручка продажи"""
_QUANTITY = """quantity qty units demand sold volume count cnt pieces pcs *menge anzahl stuck absatz quantite
    unites cantidad unidades quantidade quantita aantal antal ilosc *数量* количество"""
_PRICE = """price prices fare tariff unit_cost unitprice *preis prix tarif precio preco prezzo *prijs *pris
    cena hinta *价格* *单价* *価格* цена"""

WORDS: dict[Topic, str] = {
    "id": """id uid guid code key ref reference sku isbn ean upc barcode ssn iban kennung codigo codice
        identifiant identifier matricule kod row_labels unnamed_0 *编号* код""",
    "number": "no nr num number # n° nº *nummer numero numer номер",
    "counter": "index idx obs row line rank s/n sn seq serial lfd zeile ligne fila rang",
    "address_code": """zip zipcode postcode postal postal_code zip_code
        plz postleitzahl pincode cep cp phone telephone tel fax
        mobile cell telefon telefono handy""",
    "name": "name names description desc title *name bezeichnung nom libelle nombre nome descripcion naam",
    "customer": _CUSTOMER,
    "order": _ORDER,
    "item": _ITEM,
    "item_group": """category subcategory brand department family line *kategorie *gruppe marke categorie
        famille marque rayon categoria subcategoria familia marca""",
    "entity": f"""{_CUSTOMER} {_ORDER} {_ITEM} case employee emp store shop node student passenger respondent
        individual subject participant policy card batch lot phone mobile serial line row vendor supplier
        merchant personal mitarbeiter filiale filial konto magasin tienda loja negozio""",
    "category": """region channel type category class group segment cluster branch store department dept
        country state district territory label target species occupation zone status gender sex *typ *gruppe
        *kategorie klasse filiale abteilung categorie groupe magasin tipo categoria grupo tienda loja""",
    "rating": """rating stars grade quality qual cond satisfaction range band tier priority severity nps csat
        bewertung valoracion""",
    "time": """t time date day weekday week wk month mnth mo quarter qtr year yr fy period step trend hour hr
        season zeit datum tag woche kw monat quartal jahr periode stunde jour semaine mois trimestre annee an
        heure fecha dia semana mes ano hora periodo giorno settimana mese anno dag maand jaar vecka manad ar
        rok miesiac 年 月 год месяц""",
    "money": _MONEY,
    "quantity": _QUANTITY,
    "amount": f"""{_MONEY} {_QUANTITY} cost costs expense expenses profit income orders payment payments
        usage charges tax fee fees visits visitors calls clicks hours sale rainfall consumption tickets
        passengers shipments *kosten gewinn *verbrauch ausgaben cout depenses benefice coste costo gastos
        beneficio lucro custo winst""",
    "price": _PRICE,
    "level": f"""{_PRICE} index cpi temperature temp population pop balance inventory headcount level score
        stock on_hand age tenure humidity pressure speed unemployment subscribers assets debt backlog
        outstanding cumulative ytd rating height bmi *temperatur *saldo *bestand kontostand *kurs alter
        einwohner solde cours effectif temperatura poblacion edad existencias estoque giacenza voorraad
        leeftijd temperatuur *余额* *温度* *库存* остаток температура""",
    "size": "weight mass length width depth area *gewicht poids peso vikt waga *体重* вес",
    "ratio": """% percent percentage pct rate ratio share average avg mean median *quote *anteil zinssatz
        prozent
        *durchschnitt* taux moyenne moyen pourcentage tasa promedio porcentaje taxa tasso *率*""",
    "total": """total totals subtotal subtotals sum σ ∑ all overall *summe gesamt* insgesamt *ergebnis totaux
        somme ensemble totales suma totale somma soma totaal subtotaal eindtotaal totalt summa i_alt yhteensa
        razem ogolem celkem osszesen toplam итого итог всего
        *合计* *总计* *小计* *合計* *総計* *小計* *합계*""",
    "average": """average avg mean overall median *mittel* *durchschnitt* moyenne mediane media promedio
        gemiddelde ø ⌀ среднее *平均*""",
    "statistic": "min minimum max maximum count n sd stdev std_dev standard_deviation st_dev",
    "outcome": """target label class outcome response result y churn churned attrition default defaulted fraud
        survived converted purchased bought renewed responded canceled cancelled approved won choice vote
        diagnosis left exited disease status ziel ergebnis gekundigt cible resultat objetivo resultado""",
    "text": """text tweet message comment review description subject body feedback ticket sentence document
        content response title note remark kommentar nachricht texte commentaire texto comentario mensaje""",
    "label": """label class category topic sentiment type team spam tag intent queue kategorie thema categorie
        etiquette categoria etiqueta""",
    "link_start": "from source origin sender von quelle absender de origine origen desde van",
    "link_end": """to target recipient receiver destination node nodes vertex person people name friend
        follower follows manager boss reports parent child author coauthor caller actor contact partner
        colleague page link start end nach ziel empfanger knoten freund vers destino naar""",
    "note": """source sources data_source note notes footnote footnotes nb n_b last_updated applied_filters
        generated exported printed prepared quelle stand hinweis fuente nota fonte bron""",
    "chance": "prob probab* chance* likelihood *wahrscheinlichkeit kans",
    "estimate": """low lower lowest high higher highest min* max* from to best worst optimis* pessimis* least
        most lo hi von bis niedrig hoch bas haut bajo alto desde hasta baixo basso massimo laag hoog
        van tot""",
    "spread": """sd std stdev* stddev dev deviation sigma σ ± volatility *abweichung streuung ecart desviacion
        desvio deviazione *afwijking""",
    "gain": """profit* revenue* sales* income* earning* ebit* npv* irr* roi* return* margin* cash* balance*
        saving* wealth* surplus* gain* value* worth* portfolio* fund* pot* payoff* contribution* yield*
        remaining* headroom* gewinn* umsatz* ertrag* benefice* resultat* ganancia* beneficio* ingreso* lucro*
        receita* utile* winst*""",
    "burden": """cost* spend* expense* loss* claim* duration* delay* days weeks finish* completion* overrun*
        shortfall* deficit* debt* liabilit* penalt* capex* opex* wait* downtime* payback* *kosten* verlust*
        dauer* cout* perte* duree* gasto* perdida* custo custos""",
    "test_data": "test* holdout hold_out validation",
    "new_data": "test new unlabel* inbox to_classify",
}

# Answers from low to high. A bar ends each step, and a step lists its wordings.
LADDERS = (
    """never nie jamais nunca | rarely seldom selten rarement | once_in_a_while occasionally |
    sometimes manchmal parfois a_veces | about_half_the_time | often frequently oft haufig souvent a_menudo |
    usually very_often most_of_the_time meistens | always immer toujours siempre""",
    """never | less_* | once_a_year* yearly annually | *times_a_year *times_per_year quarterly |
    once_a_month* monthly | *times_a_month *times_per_month | once_a_week* weekly |
    *times_a_week *times_per_week | once_a_day every_day daily | *times_a_day *times_per_day""",
    """strongly_disagree | disagree | somewhat_disagree slightly_disagree | neutral neither* undecided |
    somewhat_agree slightly_agree | agree | strongly_agree""",
    """very_dissatisfied very_unsatisfied sehr_unzufrieden | dissatisfied unsatisfied unzufrieden |
    somewhat_dissatisfied | neutral neither* | somewhat_satisfied | satisfied zufrieden |
    very_satisfied sehr_zufrieden""",
    """very_unlikely | unlikely | somewhat_unlikely | neutral neither* | somewhat_likely | likely |
    very_likely""",
    """none | very_low | low niedrig faible bajo baja | medium med moderate normal mittel moyen medio media |
    high hoch eleve alto alta | very_high | critical urgent""",
    """very_poor very_bad terrible | poor bad po schlecht mauvais malo | fair fa |
    average ok ta mittel moyen regular | good gd gut bon bueno | very_good sehr_gut tres_bon muy_bueno |
    excellent ex excelente""",
    "xs | s small klein petit | m medium mittel moyen | l large gross grand | xl | xxl",
    "negative | neutral | positive",
    "bronze | silver | gold | platinum",
    """no not_* no_not* | slightly* a_little* | somewhat* moderately* yes_somewhat* | very* yes_very* |
    extremely*""",
    """zero none never | one once | two twice | three three_times | four four_times | five five_times | six |
    seven | eight | nine | ten | eleven | twelve | more_than*""",
    "less_than_high* | high_school* | some_college* associate* | bachelor* | master* graduate* | doctor* phd",
)
# Answers that stand beside a scale and not on it.
OFF_THE_SCALE = "na n/a unknown other* not_applicable don't_know not_sure prefer_not* no_opinion"
# What people write in a box for comments when they have none.
NO_COMMENT = """no nope nil nothing nothing_else no_comment no_comments no_thanks not_applicable nein nichts
    keine kein_kommentar non rien ras nada ninguno sin_comentarios niente nee geen"""

_SHORT_UNITS = {
    word: unit
    for unit, words in {
        "year": "year yr fy",
        "quarter": "quarter qtr q",
        "month": "month mnth mon mo m",
        "week": "week wk w kw",
        "day": "day d",
        "hour": "hour hr time zeit uhrzeit",
        "period": "period periode periodo",
    }.items()
    for word in words.split()
}
_LONGEST = 200
_SEPARATORS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?=[#%])|[\s_.,:;?!()\[\]*-]+")


@lru_cache(maxsize=4096)
def plain_words(text: str) -> str:
    """The text in small letters without accents, with StoreID and store_id both as "store id"."""
    letters = unicodedata.normalize("NFD", text[:_LONGEST])
    bare = unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))
    return " ".join(_SEPARATORS.sub(" ", bare).casefold().split())


@cache
def pattern_of(words: str) -> str:
    """A regular expression for any one of `words`, which are written as in this module."""
    spelled = (re.escape(word).replace(r"\*", r"\w*").replace("_", " ") for word in words.split())
    return f"(?:{'|'.join(spelled)})"


@cache
def _compiled(template: str, *topics: Topic) -> re.Pattern[str]:
    return re.compile(template.format(pattern_of(" ".join(WORDS[topic] for topic in topics))))


def suggests(text: Any, *topics: Topic) -> bool:
    """Whether the text has a word of any of these topics."""
    return isinstance(text, str) and last_position(text, *topics) >= 0


def last_position(text: str, *topics: Topic) -> int:
    """Where the last word of these topics ends, or -1 if the text has none."""
    found = _compiled(r"(?<!\w){}(?![^\W\d])", *topics).finditer(plain_words(text))
    return max((word.end() for word in found), default=-1)


def starts_with(text: str, *topics: Topic) -> bool:
    """Whether the first word belongs to one of these topics."""
    return bool(_compiled(r"{}(?!\w)", *topics).match(plain_words(text)))


def ends_with(text: str, *topics: Topic) -> bool:
    """Whether the last word, which in English says what the thing is, belongs to one of these topics."""
    return bool(_compiled(r"(?<!\w){}$", *topics).search(plain_words(text)))


def is_only(text: Any, *topics: Topic) -> bool:
    """Whether the whole text is one word of these topics."""
    return isinstance(text, str) and bool(_compiled("{}", *topics).fullmatch(plain_words(text)))


def is_key_of(header: str, *topics: Topic) -> bool:
    """Whether the header is such a word with a word for its key, as Order No, ID cliente and Kundennr are."""
    key = pattern_of(f"{WORDS['id']} {WORDS['number']}".replace("*", ""))
    template = f"(?<!\\w){{0}} ?{key}$|^{key} (?:de |di |do )?{{0}}$"
    return bool(_compiled(template, *topics).search(plain_words(header)))


def names_period(header: str) -> bool:
    """Whether the header is a unit of time, such as Year, Fiscal quarter or Week no."""
    template = "(?:(?:fiscal|calendar|iso) )?{}(?: (?:no|nr|number|num|index))?"
    return bool(_compiled(template, "time").fullmatch(plain_words(header)))


def time_unit(header: str) -> str | None:
    """The unit that a header such as Fiscal year, WeekNo or Monat names: "year" to "hour", or "period"."""
    words = [re.sub("^iso|(no|num|number|name)$", "", word) for word in plain_words(header).split()]
    if len(words) > 3 or not {"per", "a", "each", "pro", "par", "por"}.isdisjoint(words):
        return None
    whole = (
        _SHORT_UNITS.get(word) or unit_named(word) for word in plain_words(header).split() + words if word
    )
    return next(filter(None, whole), None)


def names_quantity(header: str) -> bool:
    """Whether a word such as "per" shows that Visits per store counts visits and is not a store."""
    words = {"per", "in", "of", "at", "by", "from", "since", "yes", "sales", "revenue", "pro", "par", "por"}
    return not words.isdisjoint(plain_words(header).split())


def names_rate(header: str) -> bool:
    """Whether it is a share, an average, or so much for each of something other than a period."""
    words = plain_words(header)
    per_thing = re.search(r"\b(per|pro|par|por) ", words) and not ends_with(header, "time")
    return bool(per_thing) or suggests(header, "ratio")


def head_noun(header: str) -> str:
    """The part that says what is measured: "Price" in "Price of sales" and "Prix" in "Prix de vente"."""
    return re.split(r" (?:of|de|du|des|di|da|do|del|van) ", plain_words(header))[0]


def says_total(label: Any) -> bool:
    """Whether the label is a word for a total, alone or as in Grand Total and Total general."""
    if not isinstance(label, str):
        return False
    return is_only(re.sub(r"^grand | (general|geral|generale|complessivo)$", "", plain_words(label)), "total")


def is_header_word(cell: Any) -> bool:
    """Whether the cell is a word that often heads a column of text, where no numbers can show a header."""
    if not isinstance(cell, str):
        return False
    word = plain_words(cell)
    return word in _TEXT_HEADERS or word.removesuffix("s") in _TEXT_HEADERS


_TEXT_HEADERS = frozenset(
    """text tweet message comment review description subject body feedback label class category name id item
    product customer node source target from cluster segment community prediction ticket sentence color colour
    region gender city country department type status sentiment topic title document content response
    kunde produkt artikel kategorie kommentar nachricht client produit categorie commentaire texte cliente
    producto categoria comentario texto""".split()  # noqa: SIM905
)
