"""Augmented Random Search (Mania, Guy and Recht, 2018), with rules in place of its tuning."""
