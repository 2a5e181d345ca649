"""The review loop: verdicts, and what is learnt from them."""
