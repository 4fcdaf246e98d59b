import { Traffic } from "./clearances.js";
import { byId } from "./dom.js";
import { nearest } from "./geometry.js";
import { AirportMap } from "./map.js";
import { RunwayCards } from "./runway-cards.js";

const CORNERS = ["bottom right", "bottom left", "top right", "top left"];

/** Moves the alarm's camera to the corner where it hides least, and no more often than that. */
function keepCameraClear(map) {
  const figure = byId("alarm-camera");
  if (figure.hidden) return;
  const reach = [figure.offsetWidth, figure.offsetHeight].map((side) => side + 2 * map.rem);
  const hides = (corner, [u, v]) =>
    (corner.includes("right") ? map.width - u : u) < reach[0] && (corner.includes("top") ? v : map.height - v) < reach[1];
  const cost = (corner) => map.hits.reduce((sum, { pixel, stage }) => sum + hides(corner, pixel) * (stage ? 1000 : 1), 0);
  figure.dataset.corner = nearest(CORNERS, (corner) => cost(corner) - 2.5 * (corner === figure.dataset.corner));
}

export class MapView {
  #map = new AirportMap(byId("live-map"));

  constructor({ mayControl }) {
    this.#map.decorate = keepCameraClear;
    this.cards = new RunwayCards(mayControl);
    this.traffic = new Traffic(this.#map, mayControl);
  }

  show(state, site, isStale) {
    this.#map.show(site, state, isStale);
    this.cards.show(state, isStale);
    this.traffic.show(state, site);
  }
}
