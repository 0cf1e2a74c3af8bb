const WAVE_S = 0.8;
const GAUGE_S = 0.35;
const PAUSE_S = 0.4;
const FULL_ENERGY = 100;

function script(pushes) {
  const steps = [];
  let time = 0;
  const step = change => steps.push({at: time, change});
  const apply = (events, showDamage) =>
    step((scene, at) => events.forEach(event => applyEvent(scene, event, at, showDamage)));

  for (const [name, body] of pushes) {
    if (name === "atb.wave") {
      step(scene => beginWave(scene, body));
      apply(body.events ?? []);
      time += WAVE_S;
    } else if (name === "atb.before") {
      step((scene, at) => beginRound(scene, body, at));
      time += GAUGE_S;
      apply(body.events);
      if (body.events.some(event => event.e !== "attributes")) time += PAUSE_S;
    } else if (name === "atb.after") {
      const cast = body.events.findIndex(event => event.e === "cast" && event.skill === body.skill);
      apply(body.events.slice(0, cast + 1));
      const impactS = body.timeline?.duration_s ?? body.cues.at(-1)?.[0] ?? 0;
      if (body.timeline) step((scene, at) => beginTimeline(scene, body, at));
      time += impactS;
      // A timeline has shown the damage figures already. Health drops only now, as it ends.
      apply(body.events.slice(cast + 1), !body.timeline);
      time += Math.max(body.show_s - impactS, PAUSE_S);
    }
  }
  return steps;
}

function addUnit(scene, view) {
  scene.units.set(view.uid, {...structuredClone(view), team: view.side, lastGauge: view.gauge});
}

function beginWave(scene, body) {
  Object.assign(scene, {units: new Map(), floats: [], wave: body, actor: null, aimed: [], roundAt: 0});
  body.units.forEach(view => addUnit(scene, view));
  scene.status = `Wave ${body.wave} of ${body.waves}`;
}

function beginRound(scene, body, at) {
  Object.assign(scene, {actor: body.unit, aimed: [], roundAt: at});
  scene.status = `Wave ${scene.wave.wave} of ${scene.wave.waves}, round ${body.round}`;
  for (const [uid, gauge] of body.gauges) {
    const unit = scene.units.get(uid);
    if (!unit) continue;
    unit.lastGauge = unit.gauge % scene.wave.gauge_length;
    unit.gauge = uid === body.unit ? scene.wave.gauge_length : gauge;
  }
}

function beginTimeline(scene, body, at) {
  scene.timeline = {...body.timeline, at, title: `${scene.units.get(body.unit).name}: ${words(body.skill)}`};
}

function applyEvent(scene, event, at, showDamage) {
  applyRuleEvent(scene, event, at, showDamage);
  const unit = scene.units.get(event.unit);
  if (event.e === "summon") {
    addUnit(scene, event.view);
    scene.units.get(event.unit).summoned = true;
  } else if (event.e === "cast") {
    if (event.unit === scene.actor) scene.aimed = event.targets;
    note(scene, unit?.side, `${unit?.name ?? "The referee"} uses ${words(event.skill)}`);
  } else if (event.e === "buff" && scene.wave.buff_shows[event.buff]?.text) {
    float(scene, at, event.unit, scene.wave.buff_shows[event.buff].text, "word");
  } else if (event.e === "death") {
    note(scene, unit.side, `${unit.name} falls`);
  }
}

function playingClips(scene, now) {
  if (!scene.timeline) return [];
  const elapsed = now - scene.timeline.at;
  return scene.timeline.tracks.flatMap(track =>
    track.clips
      .filter(clip => clip.start_s <= elapsed && elapsed < clip.start_s + clip.duration_s)
      .map(clip => ({clip, units: clip.units ?? track.units ?? [], at: scene.timeline.at + clip.start_s})));
}

function drawFloat(shown, now) {
  const age = (now - shown.at) / FLOAT_S;
  return element("span", `float ${shown.kind}`, [shown.text], {
    color: COLOURS[shown.kind], right: "6px", top: `${14 - 26 * age + 18 * shown.row}px`, opacity: 1 - age ** 3,
  });
}

function drawIcons(scene, unit) {
  return Object.entries(unit.buffs).map(([id, stacks]) => {
    const icon = element("span", "", [scene.wave.buff_shows[id]?.icon ?? "•"]);
    if (stacks > 1) icon.append(element("sub", "", [stacks]));
    icon.title = words(id);
    return icon;
  });
}

function drawUnit(scene, unit, clips, now) {
  const bar = (kind, share) => element("div", `bar ${kind}`, [element("i", "", [], {width: percent(share)})]);
  const own = clips.filter(playing => playing.units.includes(unit.uid)).map(playing => playing.clip);
  const figures = clips.flatMap(({clip, at}) =>
    (clip.figures ?? [])
      .filter(figure => figure.unit === unit.uid)
      .map((figure, row) => ({at, row, text: damageText(figure), kind: "damage"})));
  const floats = floatsAt(scene, now).filter(shown => shown.uid === unit.uid);
  const card = element("div", `unit side${unit.side}`, [
    element("b", "", [unit.name]),
    bar("health", unit.hp / unit.attributes.max_hp),
    bar("energy", unit.attributes.energy / FULL_ENERGY),
    element("div", "hp muted", [`${Math.ceil(unit.hp)} / ${Math.ceil(unit.attributes.max_hp)}`]),
    element("div", "icons", drawIcons(scene, unit)),
    ...own.filter(clip => clip.effect).map(clip => element("span", "effect", [words(clip.effect)])),
    ...[...floats, ...figures].map(shown => drawFloat(shown, now)),
  ]);
  card.dataset.uid = unit.uid;
  card.classList.toggle("acting", unit.uid === scene.actor && !scene.ending);
  card.classList.toggle("aimed", scene.aimed.includes(unit.uid) && !scene.ending);
  card.classList.toggle("animated", own.some(clip => clip.type === "parameters"));
  card.classList.toggle("faint", Boolean(unit.dead || unit.attributes.gone));
  return card;
}

function drawGauge(scene, units, now) {
  const progress = Math.min(1, (now - scene.roundAt) / GAUGE_S);
  const runners = units.filter(unit => !unit.dead).map(unit => {
    const distance = unit.lastGauge + (unit.gauge - unit.lastGauge) * progress;
    const left = percent(distance / scene.wave.gauge_length);
    return element("span", `runner side${unit.side}`, [unit.name.slice(0, 2)], {left});
  });
  return element("div", "card", [element("h3", "", ["Gauge"]), element("div", "gauge", runners)]);
}

function clipLabel(clip) {
  if (clip.effect) return `${words(clip.effect)} (${words(clip.placement)})`;
  if (clip.figures) return clip.figures.map(damageText).join(" ");
  if (clip.begin) return Object.entries(clip.begin).map(pair => pair.join(" = ")).join(", ");
  return clip.text ?? clip.type;
}

function drawTimeline(timeline, clips, now) {
  if (!timeline) return element("div", "card muted", ["The tracks of an ultimate's timeline appear here."]);
  const share = seconds => percent(seconds / timeline.duration_s);
  const drawClip = clip =>
    element("span", clips.some(playing => playing.clip === clip) ? "clip playing" : "clip", [clipLabel(clip)], {
      left: share(clip.start_s), width: share(clip.duration_s),
    });
  const tracks = timeline.tracks.map(track => element("div", "track", [
    element("span", "muted", [`${track.name} (${words(track.type)})`]),
    element("div", "clips", [
      ...track.clips.map(drawClip),
      element("i", "playhead", [], {left: share(now - timeline.at)}),
    ]),
  ]));
  return element("div", "card", [element("h3", "", [timeline.title]), ...tracks]);
}

function draw(stage, scene, now) {
  if (!scene.wave) return;
  const clips = playingClips(scene, now);
  const units = [...scene.units.values()].filter(unit => !(unit.summoned && unit.dead && now > unit.diedAt + FLOAT_S));
  const team = side =>
    element("div", "team", units.filter(unit => unit.team === side).map(unit => drawUnit(scene, unit, clips, now)));
  const overlays = clips.flatMap(({clip}) => {
    if (clip.type === "banner") return [element("span", "headline", [clip.text])];
    return clip.effect && !clip.units.length ? [element("span", "effect", [words(clip.effect)])] : [];
  });
  stage.replaceChildren(
    drawGauge(scene, units, now),
    element("div", "card field", [team(1), team(0), ...overlays]),
    drawTimeline(scene.timeline, clips, now));
}
