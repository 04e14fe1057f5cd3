"""How our charts look. All three hosts draw from these values."""

from dataclasses import dataclass

# Refresh tells our charts from the user's own by how their names start.
CHART_NAME = "DataSmart"
TIME_UNITS = ("days", "months", "years")
UNITS_IN_A_POINT = 12_700
LINE_POINTS = {"line": 2.0, "both": 2.0, "dashed": 1.25, "thin": 0.75}


@dataclass(frozen=True)
class ChartStyle:
    """Colours are `RRGGBB`, sizes are in points, and the opacity is a percentage."""

    text: str = "404040"
    grid: str = "E6E6E6"
    axis: str = "BFBFBF"
    title_size: int = 12
    label_size: int = 9
    band_opacity: int = 25


STYLE = ChartStyle()
