"use strict";
// The values of a chart under the pointer, a finger or the arrow keys. Text goes in only as text.
{
  const MAX_MARKS_TOLD = 4;
  const rulers = new Map();
  const element = (className, textContent = "") =>
    Object.assign(document.createElement("div"), { className, textContent });
  const cursor = element("cursor");
  const tip = element("tip");
  tip.setAttribute("role", "status");
  let shown = null;

  const rulerOf = (chart) => {
    const id = chart.dataset.ruler;
    if (!rulers.has(id)) rulers.set(id, JSON.parse(document.getElementById(id).dataset.ruler));
    return rulers.get(id);
  };

  const hide = () => {
    cursor.remove();
    tip.remove();
    shown = null;
  };

  const show = (chart, stop) => {
    if (shown?.chart === chart && shown.stop === stop) return;
    const { places, labels, marks } = rulerOf(chart);
    const place = places[stop];
    const lines = [element("", labels[stop])];
    for (const [label, colour, values] of JSON.parse(chart.dataset.values)) {
      const value = values[stop]?.toLocaleString("en", { maximumSignificantDigits: 15 }) ?? "no samples";
      lines.push(element(`color-${colour}`, label ? `${label}: ${value}` : value));
    }
    const from = stop ? (places[stop - 1] + place) / 2 : -Infinity;
    const to = stop + 1 < places.length ? (places[stop + 1] + place) / 2 : Infinity;
    const here = marks.filter(([start, end]) => start < to && (end > from || start >= from));
    lines.push(...here.slice(0, MAX_MARKS_TOLD).map(([, , tone, text]) => element(`mark-${tone}`, text)));
    if (here.length > MAX_MARKS_TOLD) lines.push(element("muted", `and ${here.length - MAX_MARKS_TOLD} more`));
    if (shown?.chart !== chart) chart.append(cursor, tip);
    tip.replaceChildren(...lines);
    const box = chart.getBoundingClientRect();
    const plot = chart.firstElementChild.getBoundingClientRect();
    const x = plot.left - box.left + place * plot.width;
    const left = x > box.width / 2 ? x - 10 - tip.offsetWidth : x + 10;
    cursor.style.left = `${x}px`;
    tip.style.left = `${Math.max(0, Math.min(left, box.width - tip.offsetWidth))}px`;
    shown = { chart, stop };
  };

  const point = (event) => {
    const chart = event.currentTarget;
    const plot = chart.firstElementChild.getBoundingClientRect();
    const gaps = rulerOf(chart).places.map((place) => Math.abs(plot.left + place * plot.width - event.clientX));
    show(chart, gaps.indexOf(Math.min(...gaps)));
  };

  const press = (event) => {
    if (event.key === "Escape") return hide();
    const chart = event.currentTarget;
    const last = rulerOf(chart).places.length - 1;
    const now = shown?.chart === chart ? shown.stop : -1;
    const step = event.shiftKey ? 10 : 1;
    const stop = { ArrowLeft: now - step, ArrowRight: now + step, Home: 0, End: last }[event.key];
    if (stop === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(chart, Math.max(0, Math.min(stop, last)));
  };

  for (const chart of document.querySelectorAll(".chart[data-values]")) {
    const title = chart.closest("figure").querySelector("figcaption").textContent;
    chart.tabIndex = 0;
    chart.setAttribute("role", "application");
    chart.setAttribute("aria-label", `${title}. The arrow keys read its values.`);
    chart.addEventListener("pointermove", point);
    chart.addEventListener("pointerdown", point);
    // A finger leaves as soon as it is lifted, and the values should stay to be read.
    chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
    chart.addEventListener("keydown", press);
    chart.addEventListener("blur", () => shown?.chart === chart && hide());
  }
  addEventListener("resize", hide);
}
