"""Sphinx's settings."""

project = html_title = "Tokens to Actions"
extensions = ["myst_nb"]
suppress_warnings = ["misc.highlighting_failure"]  # Examples may hold what is not quite Python or JSON.
smartquotes = False  # Prose quotes the exact text that a model emits.

myst_heading_anchors = 4
myst_enable_extensions = ["attrs_inline"]
nb_execution_mode = "off"
nb_merge_streams = True
nb_output_stderr = "remove"  # The progress of a download.

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = html_use_index = False
