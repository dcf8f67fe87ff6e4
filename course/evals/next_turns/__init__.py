"""Scores a model on one reply at a time: it reads a recorded conversation up to some turn, and takes that turn."""
