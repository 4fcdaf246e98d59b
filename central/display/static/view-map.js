import { Traffic } from "./clearances.js";
import { byId } from "./dom.js";
import { AirportMap } from "./map.js";
import { RunwayCards } from "./runway-cards.js";

export class MapView {
  #map = new AirportMap(byId("live-map"));

  constructor({ mayControl }) {
    this.cards = new RunwayCards(mayControl);
    this.traffic = new Traffic(this.#map, mayControl);
  }

  show(state, site, isStale) {
    this.#map.show(site, state, isStale);
    this.cards.show(state, isStale);
    this.traffic.show(state, site);
  }
}
