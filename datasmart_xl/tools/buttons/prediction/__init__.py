"""The Predict, Bag and Boost buttons."""
