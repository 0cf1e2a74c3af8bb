// A port of the ladder's rule, from docs/reference/ladder.md, and its check against the test vectors:
//   node examples/tuning/ladder.mjs docs/ladder-vectors.json
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const { abs, ceil, floor, max, min, sqrt } = Math;

class Ladder {
  constructor(settings) {
    Object.assign(this, settings);
    const { levels, target, spacing, difficulties } = settings;
    this.noise = target * (1 - target);
    this.maxRate = 1.99 / max(target, 1 - target);
    this.unit = spacing;
    this.middle = (levels + 1) / 2;
    if (difficulties.some((each, index) => abs(each - difficulties[0] - index * spacing) > 0.00051)) {
      const gaps = difficulties.slice(1).map((each, index) => max(each - difficulties[index], 0.001));
      const span = gaps.reduce((sum, gap) => sum + gap);
      this.unit = max(span, 0.25) / (levels - 1);
      this.widths = [1, ...gaps.map((gap) => gap / this.unit), 1];
      this.middle = this.shift(1, span / 2);
    }
    const spread = max(0.24 * levels, 2, ...(this.widths ?? [])) * this.unit;
    this.maxVariance = spread * spread;
  }

  hold(position) {
    return min(max(position, 0.5), this.levels + 0.5);
  }

  walk(position, amount, gain, minRate = this.rule === "fixed" ? gain : 0, maxRate = this.maxRate) {
    let start = this.hold(position);
    if (!this.widths) return start + min(gain, maxRate) * amount;
    const rising = amount > 0;
    for (;;) {
      const edge = rising ? floor(start) + 1 : ceil(start) - 1;
      const rate = min(max(gain / this.widths[rising ? edge - 1 : edge], minRate), maxRate);
      const end = start + rate * amount;
      if (edge < 1 || edge > this.levels || (rising ? end <= edge : end >= edge)) return end;
      amount -= (edge - start) / rate;
      start = edge;
    }
  }

  shift(position, logits) {
    return this.hold(this.walk(position, logits, 1 / this.unit, 0, Infinity));
  }

  move(standing, net, gain, streak = 0) {
    let end = this.walk(standing.position, net, gain);
    if (this.mercy_after && streak >= this.mercy_after) {
      end = min(end, this.hold(standing.position) - 1, this.levels - 0.51);
    }
    standing.position = this.hold(end);
  }

  // Moves the trend, and returns how far it is beyond luck.
  follow(standing, net, luck) {
    standing.trend += 0.07 * (net - standing.trend);
    return max(abs(standing.trend) - luck * sqrt(this.noise), 0);
  }

  widen(player, added) {
    const before = player.variance;
    player.variance = min(before + added, this.maxVariance);
    if (player.variance <= before) return;
    const share = (player.variance - before) / player.variance;
    for (const each of player.contexts) {
      const slack = 1 - each.coupling;
      each.variance += slack * slack * before * share;
      each.coupling = 1 - slack * (1 - share);
    }
  }

  find(player, context) {
    let name = context ?? "";
    if (Buffer.byteLength(name) > 64) name = createHash("sha256").update(name).digest("hex");
    const stored = player.contexts.find((each) => each.name === name);
    if (stored) return stored;
    const offset = context && Object.hasOwn(this.contexts, context) ? this.contexts[context] : 0;
    const position = this.shift(player.position, offset);
    return { name, position, variance: 0.12, coupling: 1, trend: 0, losing_streak: 0 };
  }

  newPlayer() {
    const position = this.start_level ?? this.middle - 0.01;
    return { position, variance: this.maxVariance, trend: 0, games: 0, losing_streak: 0, contexts: [] };
  }

  level(player, context) {
    return min(max(floor(this.find(player, context).position + 0.5), 1), this.levels);
  }

  afterIdle(player, days) {
    this.widen(player, this.idle_variance * days);
  }

  // Unlike the Python original, this changes `player` in place.
  record(player, result, context) {
    if (result === "draw" || result === "void") return;
    const net = result === "win" ? 1 - this.target : -this.target;
    player.games += 1;
    player.losing_streak = net > 0 ? 0 : player.losing_streak + 1;
    if (context || player.contexts.length) return this.recordInContext(player, net, this.find(player, context));
    let gain = 0.75;
    if (this.rule === "adaptive") {
      this.widen(player, 0.0009 + this.follow(player, net, 0.26));
      player.variance /= 1 + this.noise * player.variance;
      gain = player.variance / this.unit;
    }
    this.move(player, net, gain, player.losing_streak);
  }

  recordInContext(player, net, played) {
    const { noise, unit } = this;
    const adaptive = this.rule === "adaptive";
    const others = player.contexts.filter((each) => each !== played).slice(-15);
    player.contexts = [...others, played];
    played.losing_streak = net > 0 ? 0 : played.losing_streak + 1;
    const total = () => played.coupling * played.coupling * player.variance + played.variance;

    let gain = adaptive ? total() / (1 + noise * total()) / unit : 0.75;
    let skillGain = 0.375;
    const start = this.hold(played.position);
    const end = this.walk(start, net, gain);
    const skillNet = this.hold(end) === end ? net : (net * (this.hold(end) - start)) / (end - start);
    if (adaptive) {
      this.widen(player, 0.0009 + this.follow(player, skillNet, 0.29));
      const surprise = this.follow(played, net, 0.4);
      const spill = 3 * surprise * played.coupling * played.coupling;
      for (const each of others) each.variance += spill;
      played.variance = min(played.variance + surprise + spill, this.maxVariance);
      const all = 1 + noise * total();
      const own = 1 + noise * played.variance;
      gain = total() / all / unit;
      skillGain = (played.coupling * player.variance) / all / unit;
      player.variance *= own / all;
      played.variance /= own;
      played.coupling /= own;
    }
    this.move(played, net, gain, max(player.losing_streak, played.losing_streak));
    this.move(player, skillNet, skillGain);
    for (const each of others) {
      const atEnd = each.position === 0.5 || each.position === this.levels + 0.5;
      if (adaptive || !atEnd) this.move(each, skillNet, skillGain * each.coupling);
    }
  }
}

function compare(actual, expected, tolerance, where) {
  if (typeof actual === "object") {
    if (actual.length !== expected.length) throw new Error(`${where} should have ${expected.length} entries`);
    for (const key of Object.keys(actual)) compare(actual[key], expected[key], tolerance, `${where} ${key}`);
  } else if (typeof actual === "number" ? !(abs(actual - expected) <= tolerance) : actual !== expected) {
    throw new Error(`${where} is ${actual}, not ${expected}`);
  }
}

const vectors = JSON.parse(readFileSync(process.argv[2], "utf8"));
let checked = 0;
for (const { name, ladder: settings, steps } of vectors.cases) {
  const ladder = new Ladder(settings);
  let player;
  for (const [index, step] of steps.entries()) {
    if (step.event === "new") player = ladder.newPlayer();
    else if (step.event === "idle") ladder.afterIdle(player, step.days);
    else ladder.record(player, step.event, step.context);
    const actual = { ...player, level: ladder.level(player, step.context) };
    compare(actual, step, vectors.tolerance, `${name}, step ${index}:`);
    checked++;
  }
}
console.log(`${checked} steps agree`);
