"""Pole balancing, the classic test of neuroevolution."""
