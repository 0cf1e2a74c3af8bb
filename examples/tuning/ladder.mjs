// A port of the ladder's rule, from docs/reference/ladder.md, and its check against the test vectors:
//   node examples/tuning/ladder.mjs docs/ladder-vectors.json
import { readFileSync } from "node:fs";

const { abs, floor, max, min, sqrt } = Math;
const clamp = (value, low, high) => min(max(value, low), high);

function maxVariance(ladder) {
  const spread = max(0.24 * ladder.levels, 2) * ladder.spacing;
  return spread * spread;
}

function newPlayer(ladder) {
  const position = ladder.start_level ?? (ladder.levels + 1) / 2 - 0.01;
  return { position, variance: maxVariance(ladder), trend: 0, games: 0, losing_streak: 0 };
}

const level = (ladder, player) => clamp(floor(player.position + 0.5), 1, ladder.levels);

function unsettle(ladder, player, added) {
  return { ...player, variance: min(player.variance + added, maxVariance(ladder)) };
}

function record(ladder, player, result) {
  if (result === "draw" || result === "void") return player;
  const p = ladder.target;
  const net = result === "win" ? 1 - p : -p;
  const losing_streak = result === "win" ? 0 : player.losing_streak + 1;
  let { trend, variance } = player;
  let gain = 0.75;
  if (ladder.rule === "adaptive") {
    const noise = p * (1 - p);
    trend += 0.07 * (net - trend);
    const surprise = max(abs(trend) - 0.26 * sqrt(noise), 0);
    variance = min(variance + 0.0009 + surprise, maxVariance(ladder));
    variance /= 1 + noise * variance;
    gain = min(variance / ladder.spacing, 1.99 / max(p, 1 - p));
  }
  const top = ladder.levels + 0.5;
  const start = clamp(player.position, 0.5, top);
  let step = gain * net;
  if (ladder.mercy_after && losing_streak >= ladder.mercy_after) {
    step = min(step, -1, ladder.levels - 0.51 - start);
  }
  const position = clamp(start + step, 0.5, top);
  return { position, variance, trend, games: player.games + 1, losing_streak };
}

function apply(ladder, player, step) {
  if (step.event === "new") return newPlayer(ladder);
  if (step.event === "idle") return unsettle(ladder, player, ladder.idle_variance * step.days);
  if (step.event === "deck") return unsettle(ladder, player, ladder.deck_variance);
  return record(ladder, player, step.event);
}

const vectors = JSON.parse(readFileSync(process.argv[2], "utf8"));
let checked = 0;
for (const { name, ladder, steps } of vectors.cases) {
  let player;
  for (const [index, step] of steps.entries()) {
    player = apply(ladder, player, step);
    for (const [key, value] of Object.entries({ ...player, level: level(ladder, player) })) {
      if (!(abs(value - step[key]) <= vectors.tolerance)) {
        throw new Error(`${name}, step ${index}: ${key} is ${value}, not ${step[key]}`);
      }
    }
    checked++;
  }
}
console.log(`${checked} steps agree`);
