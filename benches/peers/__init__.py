"""Scripts that each run one program on a peer, in a process of its own."""
