"""Running a workflow over a spreadsheet: each row is one run."""
