"""Fast operations under their mathematical names, and the threads and memory that they use.

Each operation's test holds its plain statement in NumPy.
"""
