"""What every report is built from: tables, figures and one self-contained page."""
