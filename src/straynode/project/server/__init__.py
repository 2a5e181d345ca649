"""The review page and the scoring API, over one `Project`."""
