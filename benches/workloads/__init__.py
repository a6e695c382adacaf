"""The programs that are measured, their inputs, and the checks of their answers."""
