"""A function for each page: from the warehouse and the address to what its template shows."""
