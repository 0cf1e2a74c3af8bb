-- A database in format 1. Never edit it: every later version has to open it.
CREATE TABLE players (account TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE matches (
    battle TEXT PRIMARY KEY, account TEXT NOT NULL, level INTEGER NOT NULL, started_at REAL NOT NULL,
    result TEXT
);
CREATE INDEX open_matches ON matches (battle) WHERE result IS NULL;
CREATE TABLE replays (
    replay TEXT NOT NULL, chunk INTEGER NOT NULL, chunks INTEGER NOT NULL, format INTEGER NOT NULL,
    mode TEXT NOT NULL, side INTEGER NOT NULL, expires_at REAL NOT NULL, messages BLOB NOT NULL,
    PRIMARY KEY (replay, chunk)
);
CREATE INDEX replays_by_expiry ON replays (expires_at);
PRAGMA user_version = 1;
INSERT INTO players VALUES ('veteran', CAST('{"account":"veteran","bag":{"gold":4900,"tome":28},"heroes":{"knight":{"level":2,"favour":10,"keepsake":"wolf_fang"}},"keepsakes":{"wolf_fang":1},"buildings":{"town_hall":1},"sciences":{"alloys":1},"collected_at":{"town_hall":1790000000.0},"battles":[{"replay":"00000000000000aa-0","mode":"lane","result":"win","reason":"king"}],"ladder":"{\"position\": 11.6, \"variance\": 0.81, \"trend\": 0.035, \"games\": 1, \"losing_streak\": 0, \"format\": 1}","ladder_deck":null,"ladder_played_at":1790000000.0}' AS BLOB));
INSERT INTO matches VALUES ('00000000000000aa', 'veteran', 10, 1790000000.0, 'win');
INSERT INTO replays VALUES ('00000000000000aa-0', 0, 1, 1, 'lane', 0, 1e12, X'7801858d310a803010047b9fb17510b5cc6f2e788460bc88895848feee2936a9dc6e7760f642da60e1a894c8bd631f04e6abba0f4d889409ec68b0a699954712d62d87a70db5bb1a1dcbfc2f9b0c76ce472caa3bdff79d2927bdc112c4a3dee0d82ea4');
