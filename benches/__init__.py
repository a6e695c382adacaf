"""Benchmarks of Ruminate beside CLIPS and Soar. Run `python3 -m benches --help`."""
