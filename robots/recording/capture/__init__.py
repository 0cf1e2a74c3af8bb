"""Recording traffic, and reading it from captures, pcap and HAR files."""
