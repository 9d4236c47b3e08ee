"""Checked records and inputs: their validation, the view as of a day, and the truth that forecasts are judged by."""
