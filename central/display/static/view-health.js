import { byId, el, rebuild } from "./dom.js";

const GROUPS = { box: "Camera boxes", feed: "Feeds", link: "Links and services" };

export class HealthView {
  constructor({ sound }) {
    this.sound = sound;
  }

  show(state, _, isStale) {
    const parts = state.health.map((part) => (isStale ? { ...part, is_well: null, detail: "no data" } : part));
    const own = (name, is_well, detail) => ({ group: "link", name, is_well, detail });
    parts.push(
      own("This screen's data", !isStale, isStale ? "over 2 s old" : "live"),
      own("This screen's sound", !this.sound.isBlocked, this.sound.isBlocked ? "blocked by the browser" : "on"),
      own("This screen's voice", Boolean(this.sound.voice.name), this.sound.voice.name ?? "none, so alarms are tones only; install espeak-ng on the central node"),
    );
    rebuild(byId("health"), parts, () => Object.entries(GROUPS).map(([group, heading]) => {
      const rows = parts.filter((part) => part.group === group).map(({ name, is_well, detail }) =>
        el("tr", { "data-well": String(is_well) },
          el("td", {}, is_well ? "✓ Working" : is_well === null ? "? Unknown" : "✕ FAULT"), el("th", {}, name), el("td", {}, detail)));
      return [el("h2", {}, heading), rows.length ? el("table", {}, rows) : el("p", { class: "soft" }, "None in the site file.")];
    }));
  }
}
