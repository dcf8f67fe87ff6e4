"""A folder of documents as a tool of the agent. docs/documents.md describes it."""
