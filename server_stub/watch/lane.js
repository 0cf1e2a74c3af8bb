// The map is drawn on its side, with the first side on the left.

const TILE_PX = 72;
const SIDE_COLOURS = ["#2563eb", "#dc2626"];
const CORPSE_S = 0.3;

function script(pushes) {
  const start = pushes.find(([name]) => name === "lane.start")?.[1];
  if (!start) return [];
  const seconds = tick => ((tick ?? 0) * start.tick_ms) / 1000;
  const begin = scene => Object.assign(scene, {start, seconds, shots: [], zones: new Map(), icons: {}, own: start});
  const steps = [{at: 0, change: begin}];
  for (const [name, body] of pushes) {
    const step = change => steps.push({at: seconds(body.tick), change});
    if (name === "lane.tick") step((scene, at) => body.events.forEach(event => applyEvent(scene, event, at)));
    if (name === "lane.hand") step(scene => (scene.own = body));
  }
  return steps;
}

// Anything that moves is sent as a place and a velocity, which hold until the next word of it.
function placeOf(thing, now) {
  const elapsed = Math.min(now, thing.dead ? thing.diedAt : now) - thing.since;
  return {x: thing.x + (thing.vx ?? 0) * elapsed, y: thing.y + (thing.vy ?? 0) * elapsed};
}

function applyEvent(scene, event, at) {
  applyRuleEvent(scene, event, at);
  const unit = scene.units.get(event.unit);
  switch (event.e) {
    case "spawn":
      scene.units.set(event.unit, {...event, since: at, buffs: {}, attributes: {max_hp: event.max_hp}});
      break;
    case "move":
      if (unit) Object.assign(unit, event, {since: at});
      break;
    case "buff":
      scene.icons[event.buff] = event.icon;
      break;
    case "play":
      note(scene, event.side, `${at.toFixed(0)} s: ${words(event.card)}`);
      break;
    case "shot":
      scene.shots = scene.shots.filter(shot => shot.landsAt > at);
      if (unit) scene.shots.push({...event, from: placeOf(unit, at), at, landsAt: scene.seconds(event.lands)});
      break;
    case "zone":
      scene.zones.set(event.zone, {...event, since: at});
      break;
    case "zone_end":
      scene.zones.delete(event.zone);
      break;
    case "say":
      note(scene, unit?.side, `${unit?.name}: ${event.text}`);
      break;
    case "overtime":
      scene.status = "Sudden death";
      break;
    case "death":
      if (unit && unit.kind !== "troop") note(scene, unit.side, `${at.toFixed(0)} s: ${unit.name} falls`);
      break;
  }
}

const onCanvas = place => [place.y * TILE_PX, place.x * TILE_PX];

function disc(pen, place, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(...onCanvas(place), radius * TILE_PX, 0, 2 * Math.PI);
  pen.fill();
}

function label(pen, text, x, y, sizePx, colour) {
  Object.assign(pen, {font: `600 ${sizePx}px system-ui, sans-serif`, fillStyle: colour});
  Object.assign(pen, {textAlign: "center", textBaseline: "middle"});
  pen.fillText(text, x, y);
}

function drawMap(pen, map) {
  const fill = (colour, x, y, width, length) => {
    pen.fillStyle = colour;
    pen.fillRect(...onCanvas({x, y}), ...onCanvas({x: width, y: length}));
  };
  fill("#e7f0df", 0, 0, map.width, map.length);
  fill(`${SIDE_COLOURS[0]}12`, 0, 0, map.width, map.deploy_depth);
  fill(`${SIDE_COLOURS[1]}12`, 0, map.length - map.deploy_depth, map.width, map.deploy_depth);
  map.obstacles.forEach(obstacle => fill("#94a3b8", ...obstacle));
}

function drawUnit(pen, scene, unit, now) {
  const place = placeOf(unit, now);
  const [x, y] = onCanvas(place);
  const radiusPx = unit.radius * TILE_PX;
  pen.globalAlpha = unit.dead || unit.attributes.hidden || unit.attributes.gone ? 0.3 : 1;
  if (unit.kind === "hero" || unit.kind === "boss") disc(pen, place, unit.radius + 0.08, "#f5b301");
  disc(pen, place, unit.radius, SIDE_COLOURS[unit.side]);
  label(pen, unit.kind === "tower" ? Math.ceil(unit.hp) : unit.name.slice(0, 2), x, y, 21, "#fff");
  pen.fillStyle = "#cbd5e1";
  pen.fillRect(x - radiusPx, y - radiusPx - 16, 2 * radiusPx, 8);
  pen.fillStyle = "#22a152";
  pen.fillRect(x - radiusPx, y - radiusPx - 16, (2 * radiusPx * unit.hp) / unit.attributes.max_hp, 8);
  label(pen, Object.keys(unit.buffs).map(id => scene.icons[id] || "•").join(""), x, y + radiusPx + 16, 24, "#1b2330");
  pen.globalAlpha = 1;
}

function drawShot(pen, scene, shot, now) {
  const target = scene.units.get(shot.target);
  if (!target || now >= shot.landsAt) return;
  const [to, flown] = [placeOf(target, now), (now - shot.at) / (shot.landsAt - shot.at)];
  const place = {x: shot.from.x + (to.x - shot.from.x) * flown, y: shot.from.y + (to.y - shot.from.y) * flown};
  disc(pen, place, 0.1, SIDE_COLOURS[shot.side]);
}

function draw(stage, scene, now) {
  if (!scene.start) return;
  const map = scene.start.map;
  if (!stage.firstChild) {
    const [width, height] = onCanvas({x: map.width, y: map.length});
    stage.append(Object.assign(element("canvas", ""), {width, height}), element("p", "muted"));
  }
  const pen = stage.firstChild.getContext("2d");
  drawMap(pen, map);
  for (const zone of scene.zones.values()) {
    disc(pen, placeOf(scene.units.get(zone.unit) ?? zone, now), zone.radius, `${SIDE_COLOURS[zone.side]}30`);
  }
  for (const unit of scene.units.values()) {
    if (!unit.dead || now < unit.diedAt + CORPSE_S) drawUnit(pen, scene, unit, now);
  }
  scene.shots.forEach(shot => drawShot(pen, scene, shot, now));
  for (const shown of floatsAt(scene, now)) {
    const [x, y] = onCanvas(placeOf(scene.units.get(shown.uid), now));
    label(pen, shown.text, x, y - 50 - (50 * (now - shown.at)) / FLOAT_S - 22 * shown.row, 26, COLOURS[shown.kind]);
  }
  stage.lastChild.textContent = `Energy: ${scene.own.energy}. Hand: ${scene.own.hand.map(words).join(", ")}`;
}
