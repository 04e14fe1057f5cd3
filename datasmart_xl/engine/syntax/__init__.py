"""Formula text as a tree, for the engine and the compiler alike."""
