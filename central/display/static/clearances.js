// Clearances in two clicks or two keys: first who, then what.

import { byId, el, rebuild, setText } from "./dom.js";
import { clamp, distance, distanceToPath, nearest } from "./geometry.js";
import { order } from "./server.js";
import { CLEARANCES, knots, label, place } from "./wording.js";

const KEYS = { l: "land", t: "takeoff", u: "lineup", c: "cross", e: "enter" };
const SLOTS = 9, NEAR_RUNWAY = 450;

export const clear = (kind, runway, mover) =>
  order(`${mover}: ${CLEARANCES[kind].toLowerCase()} ${runway}`, "/api/clearances", { kind, runway, mover });

export const cancel = ({ runway, mover }) => order(`${mover}: cancel ${runway}`,
  `/api/clearances?${new URLSearchParams({ runway, mover })}`, undefined, "DELETE");

/** The end that it is on or heading for; else the nearer end of the nearest runway. */
function likelyEnd(target, site) {
  if (target.course) return target.course;
  const runway = nearest(site.runways, (each) => distanceToPath(place(target), each.ends));
  const [first, last] = runway.ends.map((end) => distance(end, place(target)));
  return runway.name.split("/")[Number(last < first)];
}

export class Traffic {
  #slots = Array(SLOTS).fill(null);
  #strips = this.#slots.map((_, slot) => {
    const parts = ["kbd", "b", "span"].map((tag) => el(tag));
    parts[0].textContent = slot + 1;
    return el("button", { class: "strip", hidden: true, onclick: () => this.#openSlot(slot) }, parts);
  });
  #menu = byId("clearance-menu");
  #chosen = null;

  constructor(map, mayControl) {
    this.map = map;
    byId("traffic").append(...this.#strips);
    this.#strips.forEach((strip) => (strip.disabled = !mayControl));
    if (!mayControl) return;
    map.onClick = (_, id, event) => this.#open(id, [event.clientX + 20, event.clientY + 20]);
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("pointerdown", (event) => this.#menu.contains(event.target) || this.#open(null));
  }

  show(state, site) {
    if (site !== this.site) this.#open(null);
    Object.assign(this, { state, site });
    this.#assignSlots();
    const last = this.#slots.findLastIndex((id) => id !== null);
    this.#strips.forEach((strip, slot) => {
      const target = this.#target(this.#slots[slot]);
      strip.hidden = slot > last;
      strip.classList.toggle("empty", !target);
      setText(strip.children[1], target ? label(target) : "");
      setText(strip.children[2], target ? `${target.activity} ${target.course ?? ""} · ${knots(target)} kt` : "");
    });
    if (this.#chosen && !this.#target(this.#chosen.id)) this.#open(null);
  }

  #target(id) {
    return this.state?.targets.find((target) => target.id === id);
  }

  /** A target keeps its number while it matters, so that a key never changes meaning under a finger. */
  #assignSlots() {
    const ranked = this.state.targets.filter((target) => target.activity !== "overflying").map((target) => {
      const away = Math.min(...this.site.runways.map((runway) => distanceToPath(place(target), runway.ends)));
      return { id: target.id, away: target.course ? 0 : away - 150 * this.#slots.includes(target.id) };
    }).filter(({ away }) => away < NEAR_RUNWAY).sort((a, b) => a.away - b.away);
    const wanted = ranked.slice(0, SLOTS).map(({ id }) => id), before = this.#slots;
    this.#slots = before.map((id) => (wanted.includes(id) ? id : null));
    for (const id of wanted.filter((each) => !before.includes(each))) this.#slots[this.#slots.indexOf(null)] = id;
  }

  #openSlot(slot) {
    const { left, top } = this.#strips[slot].getBoundingClientRect();
    this.#open(this.#slots[slot], [left - 8, top], true);
  }

  #open(id, [x, y] = [0, 0], isLeftward = false) {
    const target = this.#target(id), menu = this.#menu;
    this.#chosen = target && { id, mover: target.name, end: likelyEnd(target, this.site) };
    menu.hidden = !target;
    this.map.selected = id;
    this.map.redraw();
    if (!target) return;
    const { mover, end: likely } = this.#chosen;
    const ends = this.site.runways.flatMap((runway) => runway.name.split("/"));
    const held = this.state.clearances.filter((clearance) => clearance.mover === mover);
    const button = (act, name, ...words) => el("button", { "aria-label": name, onclick: () => (act(), this.#open(null)) }, words);
    rebuild(menu, [id, mover, likely, ends, held], () => [
      el("h3", {}, label(target)),
      [likely, ...ends.filter((end) => end !== likely)].map((end) => el("div", { class: end === likely ? "row likely" : "row" },
        el("b", {}, end),
        Object.entries(KEYS).map(([key, kind]) => button(() => clear(kind, end, mover), `${CLEARANCES[kind]} ${end}`,
          CLEARANCES[kind], end === likely && el("kbd", {}, key.toUpperCase()))))),
      held.map((clearance) => button(() => cancel(clearance), null,
        `Cancel ${CLEARANCES[clearance.kind].toLowerCase()} ${clearance.runway}`, el("kbd", {}, "X"))),
    ]);
    menu.style.left = `${clamp(x - isLeftward * menu.offsetWidth, 0, innerWidth - menu.offsetWidth)}px`;
    menu.style.top = `${clamp(y, 0, innerHeight - menu.offsetHeight)}px`;
  }

  #onKey(event) {
    const isElsewhere = event.target.matches("input, select") || byId("map").hidden;
    if (isElsewhere || event.ctrlKey || event.altKey || event.metaKey || event.repeat) return;
    const key = event.key.toLowerCase(), chosen = this.#chosen;
    if (/^[1-9]$/.test(key)) return this.#openSlot(key - 1);
    if (!chosen || !(key in KEYS || key === "x" || key === "escape")) return;
    if (key in KEYS) clear(KEYS[key], chosen.end, chosen.mover);
    if (key === "x") this.state.clearances.filter(({ mover }) => mover === chosen.mover).forEach(cancel);
    this.#open(null);
  }
}
