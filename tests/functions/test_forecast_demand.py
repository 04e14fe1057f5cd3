import numpy as np
import pytest
from pytest import approx

from datasmart_xl import CellError, call
from datasmart_xl.cells.dates import date_text
from tests.functions.test_forecast import months, numbers, seasonal, serials


def forecast(rows, *more, **named):
    columns = ([[header], *([row[at]] for row in rows)] for at, header in enumerate(("SKU", "Date", "Units")))
    result = call("FORECAST_MANY", *columns, *more, **named)
    assert result[0] == ["Id", "Date", "Forecast", "Lower", "Upper", "Method", "Status"], result[0]
    by_id = {}
    for row in result[1:]:
        by_id.setdefault(row[0], [result[0]]).append(row)
    return by_id


def history(name, dates, values):
    return [[name, day, float(value)] for day, value in zip(dates, values, strict=True)]


def first_date(rows):
    return date_text(rows[1][1], False)


def test_an_untidy_export_gives_what_the_clean_series_does():
    values = seasonal(36).round()
    rows = history("Tea", months(36), values - 5) + history(" tea", months(36, end=True), [5] * 36)
    rows = [rows[at] for at in np.random.default_rng(0).permutation(72)]
    (tea,) = forecast(rows).values()
    assert numbers(tea, 2) == approx(numbers(call("AUTOFORECAST", values, 12, 12)))
    assert tea[1][6] == "36 months; no gaps; rows summed"


def test_every_id_forecasts_from_the_last_period():
    dates = months(24, end=True)
    rows = history("Steady", dates, [50] * 24) + history("New", dates[-3:], [4, 6, 8])
    rows += history("Stopped", dates[:12], [30] * 12) + history("Rare", dates[::6], [2, 3, -1, 4])
    found = forecast(rows, 3)
    assert {first_date(rows) for rows in found.values()} == {"2025-01-31"}
    assert [found[name][1][2] for name in ("Steady", "New")] == approx([50, 6])
    assert found["Stopped"][1][2] < 3
    assert 0 < found["Rare"][1][2] < 1
    assert found["Rare"][1][5].startswith("Croston and smoothing")
    assert found["Rare"][1][6] == "24 months; 20 missing, read as 0; returns subtracted"


def test_gaps_can_be_interpolated():
    rows = history("Line", months(20), np.arange(10, 30)) + history("Other", months(22), [1] * 22)
    del rows[5]
    line = forecast(rows, 2, gaps="interpolate")["Line"]
    assert numbers(line, 2)[0] == approx([32, 33], abs=0.01)
    assert line[1][6] == "22 months; 1 missing, interpolated; last 2 missing, forecast through"


def test_single_sales_are_summed_and_a_part_period_left_out():
    days = serials(np.arange("2023-01-01", "2024-07-10", dtype="datetime64[D]"))
    rows = [*history("Tea", days, [10] * len(days)), ["Late", days[-1], 9]]
    found = forecast(rows, 1, step="month")
    assert first_date(found["Tea"]) == "2024-07-01"
    assert found["Tea"][1][2] == approx(305, abs=10)
    assert "last part period left out" in found["Tea"][1][6]
    assert found["Late"][1][2] == approx(31)
    assert first_date(forecast(rows, 1)["Tea"]) == "2024-07-10"
    assert first_date(forecast(rows, 1, step="week")["Tea"]) == "2024-07-08"


@pytest.mark.parametrize(("end", "following"), [(True, "2024-03-31"), (False, "2024-03-01")])
def test_an_export_made_in_mid_month_leaves_that_month_out(end, following):
    rows = history("Tea", [*months(14, end=end), *serials(["2024-03-08"])], [40] * 14 + [9])
    assert forecast(rows, 1)["Tea"][1][1:3] == approx([*serials([following]), 40])


def test_a_lone_early_row_does_not_give_the_other_ids_a_zero():
    rows = [row for name in "ABCDEF" for row in history(name, months(12), [40] * 12)]
    found = forecast([*rows, ["A", months(13)[-1], 3]], 1)
    assert found["F"][1][1:3] == approx([months(13)[-1], 40])


def test_a_table_that_resumes_after_a_closure_has_no_stray_dates():
    days = [45000.0 + at for at in (*range(200), 204)]
    found = forecast([row for name in "ABC" for row in history(name, days, [5] * 201)], 1)
    assert found["A"][1][6] == "205 days; 4 missing, read as 0"


@pytest.mark.parametrize(
    ("dates", "read_as"),
    [
        (serials(["2024-01-01", "2024-04-01", "2024-07-01"]), "3 quarters"),
        (serials(["2024-07-01", "2024-09-01", "2024-10-01"]), "4 months"),
        ([months(21)[at] for at in (0, 2, 6, 8, 12, 18, 20)], "21 months"),
        ([start + day for start in months(18) for day in (4, 14, 24)], "18 months"),
        ([45000.0 + 7 * at + (at == 9) for at in range(60) if at % 3], "59 weeks"),
        ([45000.0 + at for at in (0, 1, 3, 7, 8, 11, 14, 17, 18, 21, 22)], "23 days"),
    ],
)
def test_the_step_is_not_misled_by_coincidence(dates, read_as):
    assert forecast(history("Tea", dates, [5] * len(dates)), 1)["Tea"][1][6].startswith(read_as)


@pytest.mark.parametrize(
    ("dates", "days_on"),
    [([45000.0 + 7 * at for at in range(21)], 4), (months(63)[::3], 40), (months(21, end=True), -12)],
)
def test_returns_on_their_own_dates_leave_the_calendar_alone(dates, days_on):
    returns = [day + days_on + at % 3 for at, day in enumerate(dates[1:20:2])]
    rows = history("Tea", dates[:20], [10] * 20) + history("Tea", returns, [-1] * 10)
    result = forecast(rows, 1)["Tea"][1]
    assert result[1:3] == approx([dates[20], 9.5], abs=0.5)
    assert result[6].startswith("20 ") and "no gaps" in result[6]


def test_blank_cells_are_named_and_stop_nothing_else():
    rows = [*history("Tea", months(12), [5] * 12), ["Tea", months(1)[0], None], [None, months(1)[0], 7]]
    found = forecast(rows, 1)
    assert found["Tea"][1][2] == approx(5) and "no amount in row 14 of values" in found["Tea"][1][6]
    assert "row 15 of ids is empty" in found["(blank)"][1][6]


@pytest.mark.parametrize(
    ("values", "read_as", "how"),
    [
        ([90, 94, 91, "N/A", 95, 92, 96, 93], 93, "1 missing, interpolated"),
        ([90, 94, 91, 93, 95, 92, 96, None], 96, "last 1 missing, forecast through"),
        ([2, 1, 3, "NULL", 1, 2, 1, 3], 0, "1 missing, read as 0"),
        ([2, 0, 3, None, 1, 0, 1, 3], 2, "1 missing, interpolated"),
        ([2, 1, 3, None, 1, 2, 1, 3], 0, "1 missing, read as 0"),
        ([50, None, None, 50, None, 50, None, 50], 0, "4 missing, read as 0"),
        ([90, 94, 91, 93, 95, None, None, None], 0, "3 missing, read as 0"),
    ],
)
def test_a_row_with_no_amount_is_0_only_where_the_values_allow_it(values, read_as, how):
    rows = [["Tea", *pair] for pair in zip(months(8), values, strict=True)] + history(
        "Jam", months(8), [7] * 8
    )
    assert how in forecast(rows, 1)["Tea"][1][6]
    ids, dates, amounts = ([[row[at]] for row in rows] for at in range(3))
    hole = next(at for at, value in enumerate(values) if not isinstance(value, int))
    assert call("DEMAND_SERIES", dates, amounts, ids, "Tea")[1 + hole][1] == approx(read_as)


def test_a_return_does_not_let_a_decline_run_below_zero():
    values = np.linspace(120, 5, 24).round()
    values[3] = -1
    assert numbers(forecast(history("Fading", months(24), values))["Fading"], 2)[0].min() == 0


def test_a_block_of_amounts_reads_as_its_long_table():
    block = [[None, None, 4, 6, 8, 7], [3, 1, None, 2, 5, 4]]
    rows = history("New", months(6)[2:], block[0][2:]) + [
        ["Old", *pair] for pair in zip(months(6), block[1], strict=True)
    ]
    expected = [row[:6] for result in forecast(rows, 2).values() for row in result[1:]]
    across = call("FORECAST_MANY", [["New"], ["Old"]], [months(6)], block, 2)
    down = call("FORECAST_MANY", [["New", "Old"]], months(6), list(zip(*block, strict=True)), 2)
    assert [row[:6] for row in across[1:]] == [row[:6] for row in down[1:]] == expected
    assert "no amount in row 2 of values, column 3" in across[-1][6]
    assert call("FORECAST_MANY", [["New"], ["Old"]], [months(6)], block, 2, pick="old")[1:] == across[3:]


@pytest.mark.parametrize(
    ("at", "cell", "reason"),
    [
        (2, "lots", 'row 28 of values holds "lots"'),
        (2, CellError.NA, "row 28 of values holds the error #N/A"),
        (2, "1,234", "row 28 of values holds"),
        (2, 1e300, "row 28 of values is too large"),
        (1, 45900.0, "row 28 of dates is far from all the others"),
        (1, None, "row 28 of dates is empty"),
        (1, "soon", 'row 28 of dates holds "soon"'),
        (1, 111000.0, "row 28 of dates is far from all the others"),
    ],
)
def test_one_bad_series_does_not_stop_the_others(at, cell, reason):
    rows = history("Good", months(24), [50] * 24) + history("Bad", months(24), [20] * 24)
    rows[26][at] = cell
    found = forecast(rows, 1)
    assert found["Good"][1][1:3] == approx([*serials(["2025-01-01"]), 50])
    assert found["Bad"][1][2] is CellError.VALUE
    assert reason in found["Bad"][1][6]


def test_no_forecast_explodes():
    rng = np.random.default_rng(3)
    many = rng.lognormal(0, 2, (200, 30)) * (rng.random((200, 30)) < rng.random((200, 1)) * 2)
    rows = [row for name, values in enumerate(many) for row in history(name, months(30), values)]
    for name, result in forecast(rows, 24).items():
        mean, lower, upper = numbers(result, 2)
        assert (lower >= 0).all() and (lower <= mean).all() and (mean <= upper).all()
        assert mean.max() <= 3 * many[name].max()


def test_demand_series_feeds_the_other_functions():
    dates, values = [*months(6), *months(2)], [1, 2, 3, 4, 5, 6, 10, 10]
    del dates[3], values[3]
    series = call("DEMAND_SERIES", dates, values)
    assert [row[1] for row in series[1:]] == [11, 12, 3, 0, 5, 6]
    assert first_date([[], [0, call("SES", series)[1][0]]]) == "2023-07-01"
