"""Lower a traced design to cells, schedule them in waves and run them. Knows no particular cell."""
