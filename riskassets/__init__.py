"""The risk factors of SEC 10-K filings, as a warehouse."""
