"""What the load generator's benchmarks share: an echo server, the contenders and a way to meter them."""
