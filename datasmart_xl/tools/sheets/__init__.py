"""The parts that result sheets share."""
