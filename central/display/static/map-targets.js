// Targets: trail, predicted path, outline, symbol and label.

import { NAUTICAL_MILE, around, between, clamp, distance, nearest, overlaps } from "./geometry.js";
import { CLEARANCES, isFault, knots, label, place } from "./wording.js";

const TRAIL_SECONDS = 20, TRAIL_STEP = 2, COASTING_AFTER = 3, FULL_LABELS = 8;
// Each points up, and is two units long.
const SYMBOLS = {
  aircraft: new Path2D("M0-1L.13-.75V-.25L.95.25V.42L.13.18V.68L.38.88V1L0 .92-.38 1V.88L-.13.68V.18L-.95.42V.25L-.13-.25V-.75Z"),
  helicopter: new Path2D("M0-.5L.25-.2.1.3V1H-.1V.3L-.25-.2ZM-.7-.8L.8.5.7.6-.8-.7ZM.7-.8L.8-.7-.7.6-.8.5Z"),
  vehicle: new Path2D("M-.35-.55H.35V.55H-.35Z"),
  person: new Path2D("M-.35 0A.35.35 0 1 0 .35 0A.35.35 0 1 0-.35 0Z"),
  unknown: new Path2D("M0-.6L.6 0 0 .6-.6 0Z"),
};
const LABEL_SIDES = [[1, -1], [1, 1], [-1, -1], [-1, 1]];

export class Trails extends Map {
  #time = 0;

  add({ time, targets }) {
    const isJump = time < this.#time || time > this.#time + TRAIL_SECONDS / 2;
    if (!isJump && time < this.#time + TRAIL_STEP) return;
    const before = new Map(isJump ? [] : this);
    this.clear();
    this.#time = time;
    for (const target of targets) {
      this.set(target.id, [...(before.get(target.id) ?? []), place(target)].slice(-TRAIL_SECONDS / TRAIL_STEP));
    }
  }
}

/** Arrivals beyond the edge are held on it, in line with their runway, since they matter most. */
function placed(map, target, stage) {
  const pixel = map.at(place(target)), margin = 2.1 * map.rem, size = [map.width, map.height];
  const held = (point) => point.map((value, axis) => clamp(value, margin, size[axis] - margin));
  const edge = held(pixel);
  if (!distance(edge, pixel)) return { target, stage, pixel };
  if (!stage && target.activity !== "approaching") return distance(edge, pixel) < margin && { target, stage, pixel };
  const runway = map.site.runways.find(({ name }) => name.split("/").includes(target.course));
  const from = held(runway ? map.at(between(...runway.ends)) : between([0, 0], size));
  const share = Math.min(...from.map((start, axis) => (edge[axis] === pixel[axis] ? 1 : (edge[axis] - start) / (pixel[axis] - start))));
  return { target, stage, isBeyond: true, pixel: between(from, pixel, share) };
}

function inkOf({ target, stage }) {
  if (stage) return stage === "alarm" ? "alarm-ink" : "caution-ink";
  return target.activity === "overflying" || target.unseen_for > COASTING_AFTER ? "soft" : "ink";
}

function drawTracks(map, shown) {
  const { pen } = map;
  pen.beginPath();
  for (const { target } of shown) {
    for (const point of map.trails.get(target.id) ?? []) {
      const [u, v] = map.at(point);
      pen.rect(u - 1.5, v - 1.5, 3, 3);
    }
  }
  map.fill("soft");
  for (const entry of shown) {
    const { target } = entry;
    if (target.path.length) {
      map.trace([place(target), ...target.path]);
      map.stroke(entry.stage ? "ink" : "accent", entry.stage ? 3 : 1.5, [7, 5]);
    }
    if (target.outline) {
      map.trace(target.outline, true);
      map.stroke(inkOf(entry), 1.5);
    }
  }
}

function drawSymbol(map, entry) {
  const { pen } = map, { target, pixel, stage } = entry, size = map.rem * (entry.isBrief ? 0.55 : 0.8);
  if (stage || target.id === map.selected) {
    pen.beginPath();
    pen.arc(...pixel, size * 1.55, 0, 7);
    map.fill("ground", 0.75);
    map.stroke(stage ? inkOf(entry) : "accent", 3);
  }
  const isPointless = target.heading == null && target.kind === "aircraft";
  const symbol = SYMBOLS[isPointless ? "unknown" : target.kind] ?? SYMBOLS.unknown;
  pen.save();
  pen.translate(...pixel);
  pen.rotate(((target.heading ?? 0) * Math.PI) / 180 + map.turn);
  pen.scale(size, size);
  pen.setLineDash([]);
  const ink = map.colours[stage ? "ink" : inkOf(entry)], isCoasting = target.unseen_for > COASTING_AFTER;
  const [fillStyle, strokeStyle] = isCoasting ? [map.colours.ground, ink] : [ink, map.colours.ground];
  Object.assign(pen, { fillStyle, strokeStyle, lineWidth: 3 / size });
  pen.stroke(symbol);
  pen.fill(symbol);
  pen.restore();
}

function details(map, { target, isBeyond }) {
  const cleared = map.state.clearances.find((clearance) => clearance.mover === target.name);
  const ends = isBeyond ? map.site.runways.flatMap((runway) => runway.ends) : [];
  const miles = Math.min(...ends.map((end) => distance(end, place(target)))) / NAUTICAL_MILE;
  return [
    isBeyond && `${miles.toFixed(1)} NM`,
    target.unseen_for > COASTING_AFTER ? `unseen ${Math.round(target.unseen_for)} s` : `${knots(target)} kt`,
    cleared && `${CLEARANCES[cleared.kind].toUpperCase()} ${cleared.runway}`,
  ].filter(Boolean).join("  ");
}

/** Takes the first free place. In a crowd, only a target that matters may cover something. */
function drawLabel(map, entry, taken) {
  const { pen, rem } = map, { target, pixel: [u, v], stage, isBrief } = entry;
  const lines = [[label(target), isBrief ? 0.75 : 1.05, 700], ...(isBrief ? [] : [[details(map, entry), 0.8, 400]])];
  const widths = lines.map(([text, ...font]) => (map.font(...font), pen.measureText(text).width));
  const [width, height] = [Math.max(...widths) + 0.6 * rem, (isBrief ? 1 : 2.4) * rem];
  const options = (isBrief ? [0.5, -0.5] : [1.5, 4.2, 6.9]).flatMap((reach) => LABEL_SIDES.map(([right, down]) => [
    clamp(u + right * 0.7 * rem - (right < 0) * width, 2, map.width - width - 2),
    clamp(v + down * reach * rem - (down < 0) * height, 2, map.height - height - 2), width, height]));
  const isFree = (option) => !taken.some((other) => overlaps(option, other));
  const box = options.find(isFree) ?? (!isBrief && nearest(options, (option) => taken.filter((other) => overlaps(option, other)).length));
  if (!box) return null;
  taken.push(box);
  if (!isBrief) {
    const corner = [clamp(u, box[0], box[0] + width), clamp(v, box[1], box[1] + height)];
    const start = Math.min(rem / distance([u, v], corner), 1);
    pen.beginPath();
    pen.moveTo(u + (corner[0] - u) * start, v + (corner[1] - v) * start);
    pen.lineTo(...corner);
    map.stroke(inkOf(entry), 1.5);
    pen.beginPath();
    pen.roundRect(...box, 4);
    map.fill({ alarm: "alarm", information: "caution" }[stage] ?? "panel", stage ? 1 : 0.85);
  }
  const ink = { alarm: "#fff", information: "#000" }[stage] ?? inkOf(entry);
  lines.forEach(([text, ...font], i) => {
    map.font(...font);
    map.write(text, [box[0] + 0.3 * rem, box[1] + (isBrief ? 0.5 : 0.75 + i * 1.05) * rem], ink, "left");
  });
  return box;
}

/** Returns where each target was drawn, for clicks. */
export function drawTargets(map, taken) {
  const stages = new Map();
  for (const alert of map.state.alerts.filter((each) => !isFault(each))) {
    for (const name of alert.targets) if (stages.get(name) !== "alarm") stages.set(name, alert.stage);
  }
  const weight = ({ target, stage }) =>
    4 * (stage === "alarm") + 2 * Boolean(stage) + Boolean(target.course || target.inside.length || target.id === map.selected);
  const shown = map.state.targets.map((target) => placed(map, target, stages.get(target.name)))
    .filter(Boolean).sort((a, b) => weight(b) - weight(a));
  for (const entry of shown) entry.isBrief = shown.length > FULL_LABELS && !weight(entry);
  drawTracks(map, shown);
  for (const { pixel, isBrief } of shown) taken.push(around(pixel, map.rem * (isBrief ? 0.45 : 1)));
  const hits = shown.map((entry) => ({ id: entry.target.id, stage: entry.stage, pixel: entry.pixel, box: drawLabel(map, entry, taken) }));
  for (const entry of shown.toReversed()) drawSymbol(map, entry);
  return hits;
}
