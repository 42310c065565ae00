"""The script that Streamlit runs. It is alone here, since its folder goes on the import path."""

from simcore.workbench.layout import show_page

show_page()
