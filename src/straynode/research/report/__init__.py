"""The tables and figures under results/."""
