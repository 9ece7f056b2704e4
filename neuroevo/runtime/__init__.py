"""What long work needs from the process that it runs in.

That is signals (`interrupts`), time without compiling (`clock`), cores (`threads`), and a way to
say how far the work has got (`activity`). Nothing here knows of networks or games.
"""
