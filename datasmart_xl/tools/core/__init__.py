"""How tools are declared, found, run and undone."""
