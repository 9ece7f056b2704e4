"""What the platformer's player sees. The argument `view` chooses among these modules."""
