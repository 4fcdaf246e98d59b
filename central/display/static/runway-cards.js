// A card for each runway: its state, its clearances, and its modes.

import { cancel, clear } from "./clearances.js";
import { byId, el, rebuild, setPressed, setText } from "./dom.js";
import { order } from "./server.js";
import { CLEARANCES, RUNWAY_STATES } from "./wording.js";

const INHIBIT_MINUTES = 10, SECOND_CLICK_WITHIN = 4000;

/** What takes protection away needs a second click. */
function confirmed(button, act) {
  if (button.dataset.armed) {
    delete button.dataset.armed;
    return act();
  }
  button.dataset.armed = "Again?";
  setTimeout(() => delete button.dataset.armed, SECOND_CLICK_WITHIN);
}

/** For a mover that no sensor sees. */
function typedClearance(name, modes) {
  const mover = el("input", { placeholder: "Callsign", "aria-label": `Callsign for ${name}`, maxlength: 32, required: true });
  const rows = name.split("/").map((end) => el("div", { class: "row" }, el("b", {}, end),
    Object.entries(CLEARANCES).map(([kind, words]) => el("button", {
      "aria-label": `${words} ${end}`,
      onclick: async () => {
        if (mover.reportValidity() && (await clear(kind, end, mover.value.trim().toUpperCase()))) mover.value = "";
      },
    }, words))));
  return el("div", { class: "typed" }, el("div", { class: "row modes" }, mover, modes), rows);
}

class Card {
  #state = el("b", { class: "state" });
  #notes = el("div", { class: "notes" });
  #clearances = el("div", { class: "clearances" });
  #close = el("button", { onclick: () => this.#toggleClosed() });
  #inhibit = el("button", { onclick: () => this.#toggleInhibit() });

  constructor(name, mayControl) {
    Object.assign(this, { name, mayControl });
    this.node = el("article", { class: "runway" }, el("div", { class: "row" }, el("h3", {}, name), this.#state),
      mayControl && typedClearance(name, [this.#close, this.#inhibit]), this.#notes, this.#clearances);
  }

  #toggleClosed() {
    const on = !this.status.closed;
    const act = () => order(`${on ? "Close" : "Open"} ${this.name}`, "/api/closures", { runway: this.name, on });
    return on ? act() : confirmed(this.#close, act);
  }

  #toggleInhibit() {
    const seconds = this.status.inhibited ? 0 : INHIBIT_MINUTES * 60;
    const act = () => order(`${seconds ? "Inhibit" : "Restore"} alerts on ${this.name}`, "/api/inhibits", { runway: this.name, seconds });
    return seconds ? confirmed(this.#inhibit, act) : act();
  }

  show(status, clearances, isStale) {
    this.status = status;
    const state = (this.node.dataset.state = isStale ? "unknown" : status.state);
    setText(this.#state, RUNWAY_STATES[state]);
    const notes = [status.closed && state !== "closed" && "✕ Closed",
      status.inhibited && `Inhibited for ${Math.ceil(status.inhibited / 60)} min`, status.unseen.length && `? ${status.unseen[0]}`];
    setText(this.#notes, isStale ? "no data" : notes.filter(Boolean).join(" · "));
    setText(this.#close, status.closed ? "Reopen" : "Close");
    setText(this.#inhibit, status.inhibited ? "End inhibit" : `Inhibit ${INHIBIT_MINUTES} min`);
    setPressed(this.#close, status.closed);
    setPressed(this.#inhibit, Boolean(status.inhibited));
    const own = clearances.filter(({ runway }) => this.name.split("/").includes(runway.split("/")[0]));
    rebuild(this.#clearances, own, () => own.map((clearance) => el("div", { class: "row clearance" },
      el("b", {}, clearance.mover), el("span", {}, `${CLEARANCES[clearance.kind]} ${clearance.runway}`),
      this.mayControl && el("button", { "aria-label": `Cancel ${clearance.mover}`, onclick: () => cancel(clearance) }, "Cancel"))));
  }
}

export class RunwayCards {
  #cards = [];

  constructor(mayControl) {
    this.mayControl = mayControl;
    const button = byId("low-visibility");
    button.hidden = !mayControl;
    button.onclick = () => {
      const on = !this.isLowVisibility;
      const act = () => order(`${on ? "Begin" : "End"} low visibility`, "/api/low-visibility", { on });
      return on ? act() : confirmed(button, act);
    };
  }

  show(state, isStale) {
    rebuild(byId("runways"), state.runways.map(({ name }) => name), (names) => {
      this.#cards = names.map((name) => new Card(name, this.mayControl));
      return this.#cards.map((card) => card.node);
    });
    this.#cards.forEach((card, i) => card.show(state.runways[i], state.clearances, isStale));
    setPressed(byId("low-visibility"), (this.isLowVisibility = state.low_visibility));
  }
}
