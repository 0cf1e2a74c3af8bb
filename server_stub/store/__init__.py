"""What outlives the process: players and ladder matches in SQLite, replays there or in MongoDB."""
