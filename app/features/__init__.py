"""The parts of the page, one for each module. They never import each other."""
