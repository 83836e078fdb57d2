"""Users' files: data as R and spreadsheets save it, groups, and tables written back."""
