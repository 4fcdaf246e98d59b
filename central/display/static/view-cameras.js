import { CameraPicture } from "./camera-picture.js";
import { byId, el, rebuild } from "./dom.js";

export class CamerasView {
  #pictures = new Map();

  show(state, site, isStale) {
    rebuild(byId("cameras"), site.cameras.map(({ id }) => id), (ids) => {
      this.#pictures = new Map(ids.map((id) => [id, new CameraPicture()]));
      const figures = [...this.#pictures.values()].map(({ figure }) => figure);
      for (const figure of figures) figure.onclick = () => figure.classList.toggle("enlarged");
      return figures.length ? figures : el("p", { class: "soft" }, "This site has no cameras.");
    });
    for (const [id, picture] of this.#pictures) {
      const { top, bottom } = picture.figure.getBoundingClientRect();
      if (bottom > 0 && top < innerHeight) picture.follow(id, state, isStale);
    }
  }
}
