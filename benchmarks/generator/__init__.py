"""What the load generator's benchmarks share: a fast server, the contenders and a way to meter them."""
