"""Draws the manual's pictures from the companion workbooks: `python -m tests.pictures`."""

import tempfile

from PIL import Image, ImageChops, ImageOps

from tests.rendering import render
from tests.support import ROOT

# Each picture's workbook, its sheet, and how many rows of that it shows.
PICTURES = {
    "predict": ("6 Regression.xlsx", "Predict", 49),
    "forecast": ("8 Forecasting.xlsx", "Forecast 4", 34),
    "outliers": ("9 Outliers.xlsx", "Outliers 3", 30),
    "simulate": ("4 Optimisation.xlsx", "Simulation", 37),
}

if __name__ == "__main__":
    for name, (workbook, sheet, rows) in PICTURES.items():
        with tempfile.TemporaryDirectory() as scratch:
            page = Image.open(render(ROOT / "workbooks" / workbook, scratch, sheet, rows)[0])
            drawn = ImageOps.expand(page.crop(ImageChops.invert(page).getbbox()), 12, "white")
            drawn.quantize(128).save(ROOT / f"docs/pictures/{name}.png", optimize=True)
