"""IronCalc, and every workaround that makes its answers Excel's."""
