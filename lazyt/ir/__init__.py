"""Internal: the graph, index expressions and loops that the compiler works on."""
