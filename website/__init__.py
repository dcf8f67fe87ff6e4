"""The static site: the manual, and each lesson as a learner gets it, with the outputs of a solved run."""
