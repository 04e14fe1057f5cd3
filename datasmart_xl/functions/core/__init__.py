"""How cell functions are declared, found, called and cached."""
