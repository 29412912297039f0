"""The markup, style and scripts that `report/page.py` puts together into one file."""
