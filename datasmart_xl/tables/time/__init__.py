"""Tables read as series in time."""
