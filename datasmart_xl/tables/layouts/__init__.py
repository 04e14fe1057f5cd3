"""Tables with a layout of their own: baskets, networks and blocks of coefficients."""
