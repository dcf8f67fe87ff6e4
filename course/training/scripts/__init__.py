"""Conversations written without a model, from a script of templates."""
