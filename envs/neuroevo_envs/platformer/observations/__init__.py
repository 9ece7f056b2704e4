"""What the platformer's player sees. Each module is one value of the argument `view`."""
