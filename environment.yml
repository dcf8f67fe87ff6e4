# An alternative to the .venv that start.py makes:
#     conda env create -f environment.yml && conda activate tokens-to-actions && python start.py
name: tokens-to-actions
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - git
  - anthropic
  - anyio
  - anywidget
  - dateparser
  - filelock
  - gguf
  - huggingface_hub
  - ipykernel
  - ipywidgets
  - jinja2
  - jsonschema
  - jupyter_client
  - jupyterlab
  - jupytext
  - lazy-loader
  - llguidance
  - markdown-it-py
  - matplotlib-base
  - nbformat
  - nbgrader>=0.9.5
  - numpy
  - openai>=2.29
  - platformdirs
  - psutil>=7.2
  - pydantic
  - pytorch-cpu
  - python-dateutil
  - referencing
  - regex
  - safetensors
  - starlette
  - tokenizers
  - tqdm
  - transformers>=5.17
  - typing_extensions
  - uvicorn
  # For grading on a cluster, and for the tests:
  - accelerate
  - dask-core
  - distributed
  - hatchling
  - hypothesis
  - peft
  - playwright-python
  - pytest
  - pytest-xdist
  - python-build
  - pip:
    - httpx2
    - mcp>=2.4  # conda-forge has only version 1, whose interface differs.
