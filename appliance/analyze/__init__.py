"""`rinkside analyze`: a recording to a table, CSV files and an overlay video."""
