# What a learner on macOS or Windows depends on. .ci/run is the whole suite, for Linux.
name: macOS and Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: systems-${{ github.ref }}
  cancel-in-progress: true

jobs:
  quick-tests:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.11", "3.14"] # The oldest and the newest that start.py accepts.
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python start.py setup
      - run: >-
          python start.py test -m "not model"
          tests/setup tests/engine tests/answers tests/lessons tests/agent tests/model tests/views tests/worlds
