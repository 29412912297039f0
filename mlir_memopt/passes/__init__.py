"""One module per pass: decide from the analyses, then edit."""
