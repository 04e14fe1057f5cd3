import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datasmart_xl.errors import InputError
from datasmart_xl.tables.models.terms import read_terms, spell, split_labels

NAMES = ["Age", "Gender", "Age 65+", "Home/Apt/ PO Box", "A-B", "A", "B", "Cost [€]"]


def read(text, names=NAMES):
    return read_terms(text, names, range(len(names)))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Age + Gender + Age*Gender", [(0,), (1,), (0, 1)]),
        (" gender * AGE ", [(1,), (0,), (1, 0)]),
        ("Age:Gender, Gender:Age", [(0, 1)]),
        ("Age + Age^2", [(0,), (0, 0)]),
        ("Age*Age", [(0,), (0, 0)]),
        ("Age 65+ + home/apt/  po box", [(2,), (3,)]),
        ("A-B", [(4,)]),
        ("A + B - [B]", [(5,)]),
        ("Cost [€] + `Age`", [(7,), (0,)]),
        ("A*B - A*B", [(5,), (6,)]),
        (". - Age - A-B - Gender", [(2,), (3,), (5,), (6,), (7,)]),
        ("-Age - A-B - Gender", [(2,), (3,), (5,), (6,), (7,)]),
    ],
)
def test_reads(text, terms):
    assert read(text) == terms


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Age + Gendre", 'Did you mean "Gender"'),
        ("Height", '"Height", but there is no such column'),
        ("Age +", "no column beside it"),
        ("Age^0.5", "whole power"),
        ("Age - Age", "leaves no column"),
        (".*Age", "cannot be read"),
        ("*".join(["Age"] * 40), "too many"),
    ],
)
def test_refuses(text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


def test_a_repeated_header_is_in_doubt():
    with pytest.raises(InputError, match="2 columns"):
        read("x", ["x", "X "])


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*NAMES, *"+-*:^,.[]`'\" 12"]) | st.text(max_size=2)).map("".join))
def test_any_text_gives_distinct_terms_or_a_message(text):
    try:
        terms = read(text)
    except InputError as error:
        assert "terms" in str(error)
    else:
        assert len({tuple(sorted(term)) for term in terms}) == len(terms) > 0
        assert all(0 <= column < len(NAMES) for term in terms for column in term)


@settings(max_examples=300)
@given(st.lists(st.text("ab+-*:^,.[]' ", min_size=1).map(lambda s: " ".join(s.split())).filter(bool),
                min_size=1, max_size=5, unique=True))  # fmt: skip
def test_any_header_can_be_spelled(names):
    assert read(" + ".join(map(spell, names)), names) == [(column,) for column in range(len(names))]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*NAMES, "labels(", "LABELS( ", *"))+-*:.[] "])).map("".join))
def test_any_text_gives_the_columns_to_take_as_labels_or_a_message(text):
    try:
        plain, columns = split_labels(text, NAMES)
    except InputError as error:
        assert "terms" in str(error)
    else:
        assert columns <= set(range(len(NAMES)))
        assert plain != text or not columns
