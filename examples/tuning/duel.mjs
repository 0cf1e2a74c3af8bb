// The duel as a program for `sparring tune --command`: a line of JSON in, a line of JSON out.
import { createHash } from "node:crypto";
import { createInterface } from "node:readline";

// How often each kind of player lands a blow.
const AIM = { weak: 0.6, middle: 0.7, strong: 0.8 };
const BOT_AIM = 0.7;

// Math.random takes no seed, and the same seed must give the same battle.
function seeded(seed) {
  let count = 0;
  return () => createHash("sha256").update(`${seed} ${count++}`).digest().readUInt32BE() / 2 ** 32;
}

function play(multiplier, player, seed) {
  const random = seeded(seed);
  let health = 100;
  let botHealth = 100 * multiplier;
  while (health > 0 && botHealth > 0) {
    if (random() < AIM[player]) botHealth -= 2 + 16 * random();
    if (random() < BOT_AIM) health -= (2 + 16 * random()) * multiplier;
  }
  if (health <= 0 && botHealth <= 0) return "draw";
  return health > 0 ? "win" : "loss";
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, multiplier, player, seed } = JSON.parse(line);
  const answer = player in AIM ? { result: play(multiplier, player, seed) } : { error: `no player "${player}"` };
  console.log(JSON.stringify({ id, ...answer }));
}
