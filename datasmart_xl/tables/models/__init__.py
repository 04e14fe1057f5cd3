"""Tables read as a model's predictors and outcome."""
