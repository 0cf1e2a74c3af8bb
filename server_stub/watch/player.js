// A mode's `script` turns pushes into steps, each a time and a change to the scene. The scene at any time is
// made by running the steps up to it, so seeking shows exactly what playing would.

const FLOAT_S = 1.1;
const LOG_LINES = 20;
const COLOURS = {damage: "#c62828", heal: "#15803d", word: "#6d28d9"};
const OUTCOMES = {win: "Victory", loss: "Defeat", draw: "Draw", void: "Void"};

// Names come from content and from the server, so they only ever become text nodes.
function element(tag, classes, children = [], style = {}) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  Object.assign(made.style, style);
  return made;
}

const percent = share => `${100 * Math.max(0, Math.min(1, share))}%`;
const words = id => id.replaceAll("_", " ");

function newScene() {
  return {units: new Map(), floats: [], log: [], status: "", ending: ""};
}

function float(scene, at, uid, text, kind) {
  scene.floats = scene.floats.filter(other => at - other.at < FLOAT_S);
  const row = scene.floats.filter(other => other.uid === uid && at - other.at < 0.3).length;
  scene.floats.push({at, uid, text, kind, row});
}

const floatsAt = (scene, now) => scene.floats.filter(shown => now - shown.at < FLOAT_S);

function note(scene, side, text) {
  scene.log = [{side, text}, ...scene.log.slice(0, LOG_LINES - 1)];
}

const damageText = figure => `-${Math.round(figure.amount)}${figure.crit ? "!" : ""}`;

// The events of the rules that both engines share.
function applyRuleEvent(scene, event, at, showDamage = true) {
  const unit = scene.units.get(event.unit);
  if (!unit) return;
  switch (event.e) {
    case "damage":
      if (showDamage) float(scene, at, event.unit, event.amount ? damageText(event) : "blocked", "damage");
      unit.hp = event.hp;
      break;
    case "heal":
      float(scene, at, event.unit, `+${Math.round(event.amount)}`, "heal");
      unit.hp = event.hp;
      break;
    case "hp":
      unit.hp = event.hp;
      break;
    case "buff":
    case "unbuff":
      if (event.stacks) unit.buffs[event.buff] = event.stacks;
      else delete unit.buffs[event.buff];
      break;
    case "attributes":
      Object.assign(unit.attributes, event.values);
      break;
    case "side":
      unit.side = event.side;
      break;
    case "immune":
    case "taunt":
      float(scene, at, event.unit, event.e, "word");
      break;
    case "death":
      Object.assign(unit, {hp: 0, dead: true, diedAt: at});
      break;
    case "revive":
      Object.assign(unit, {hp: event.hp, dead: false});
      note(scene, unit.side, `${unit.name} is revived`);
      break;
  }
}

function endingStep(pushes, at) {
  const body = name => pushes.find(push => push[0] === name)?.[1];
  const end = body("battle.end");
  const colour = body("battle.begin")?.side ? "red" : "blue";
  const ending = end ? `${OUTCOMES[end.result]} for ${colour}` : "The end";
  const reason = end && end.reason !== "defeat" ? ` (${words(end.reason)})` : "";
  return {at, change: scene => (scene.ending = ending + reason)};
}

function startPlayer(pushes, script, draw) {
  const byId = id => document.getElementById(id);
  const [stage, seek, play] = ["stage", "seek", "play"].map(byId);
  const steps = script(pushes);
  steps.push(endingStep(pushes, steps.at(-1)?.at ?? 0));
  const lengthS = Math.ceil(steps.at(-1).at + FLOAT_S);
  let scene = newScene(), done = 0, now = 0, playing = true, lastFrame = null;

  function show(time) {
    if (time < now) [scene, done] = [newScene(), 0];
    now = Math.min(time, lengthS);
    for (; done < steps.length && steps[done].at <= now; done++) steps[done].change(scene, steps[done].at);
    draw(stage, scene, now);
    byId("log").replaceChildren(...scene.log.map(line => element("li", `side${line.side}`, [line.text])));
    byId("status").textContent = scene.ending || scene.status;
    byId("clock").textContent = `${now.toFixed(1)} / ${lengthS} s`;
    seek.value = now;
    if (now === lengthS) setPlaying(false);
  }

  function setPlaying(on) {
    playing = on;
    play.textContent = on ? "Pause" : "Play";
  }

  function frame(ms) {
    if (playing && lastFrame !== null) show(now + (byId("speed").value * (ms - lastFrame)) / 1000);
    lastFrame = ms;
    requestAnimationFrame(frame);
  }

  seek.max = lengthS;
  seek.oninput = () => show(Number(seek.value));
  play.onclick = () => {
    if (now === lengthS) show(0);
    setPlaying(!playing);
  };
  show(0);
  requestAnimationFrame(frame);
}
