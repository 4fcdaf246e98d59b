// Set-up by clicking: marks that tie a camera's picture to the map, and the camera's zone.

import { jpegAddress, points } from "./camera-picture.js";
import { byId, el, rebuild, setPressed, setText, svg } from "./dom.js";
import { distance, nearest } from "./geometry.js";
import { AirportMap } from "./map.js";
import { ask } from "./server.js";

const FEWEST_MARKS = 6, SNAPS_WITHIN = 8;

/** Points that can be told in a picture: corners of runways, and ends of hold lines. */
function landmarks(site) {
  const corners = site.runways.flatMap(({ ends: [a, b], width }) => {
    const [east, north] = [0, 1].map((axis) => ((b[axis] - a[axis]) / distance(a, b)) * (width / 2));
    return [a, b].flatMap(([x, y]) => [[x - north, y + east], [x + north, y - east]]);
  });
  return [...corners, ...site.hold_lines.flatMap((hold) => hold.line)];
}

export class SetupView {
  #map = new AirportMap(byId("setup-map"));
  #picture = byId("setup-picture").appendChild(svg("svg", { role: "img", "aria-label": "Camera picture" }));
  #mode = "marks";
  #preview = null;
  #marks = [];
  #zone = [];
  #fit = null;
  #asked = 0;

  constructor() {
    byId("setup-camera").onchange = () => this.#openCamera();
    byId("setup-refresh").onclick = () => this.#fetchPicture();
    byId("setup-undo").onclick = () => ((this.#mode === "marks" ? this.#marks : this.#zone).pop(), this.#changed());
    byId("setup-save").onclick = () => this.#save();
    for (const mode of ["marks", "zone"]) byId(`mode-${mode}`).onclick = () => ((this.#mode = mode), this.#changed());
    this.#picture.onpointerup = (event) => this.#clickPicture(event);
    this.#map.onClick = (point) => this.#clickMap(point);
    this.#map.decorate = (map) => this.#decorate(map);
  }

  show(state, site, isStale) {
    this.site = site;
    if (this.#map.site !== site) this.#map.show(site, null);
    const ids = site.cameras.map(({ id }) => id), before = this.#camera;
    rebuild(byId("setup-camera"), ids, () => ids.map((id) => el("option", { value: id }, `Camera ${id}`)));
    if (this.#camera !== before) this.#openCamera();
    else if (!this.#preview && !isStale && state.pictures[this.#camera] && !this.isFetching) this.#fetchPicture();
  }

  get #camera() {
    return byId("setup-camera").value;
  }

  get #complete() {
    return this.#marks.filter((mark) => mark.ground.every(Number.isFinite));
  }

  #openCamera() {
    [this.#marks, this.#zone, this.#preview] = [[], [], null];
    this.#map.focusOn(this.site.cameras.find(({ id }) => id === this.#camera)?.view.flat() ?? []);
    this.#changed();
    this.#fetchPicture();
  }

  async #fetchPicture() {
    const camera = this.#camera;
    this.isFetching = true;
    try {
      const preview = await ask(`/api/cameras/${camera}`);
      if (camera === this.#camera) this.#preview = preview;
      this.#changed();
    } catch (error) {
      this.#report(error.message, true);
    }
    this.isFetching = false;
  }

  #clickPicture(event) {
    if (!this.#preview || event.button) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.#picture.getScreenCTM().inverse());
    const pixel = [x, y].map((value) => Math.round(value * 10) / 10);
    const isOutside = pixel.some((value, axis) => value < 0 || value > this.#preview.size[axis]);
    if (this.#mode === "zone") this.#zone.push(pixel);
    else if (isOutside) return;
    else this.#marks = [...this.#complete, { pixel, ground: [NaN, NaN] }];
    this.#changed();
  }

  #clickMap(point) {
    const mark = this.#marks.at(-1);
    if (this.#mode !== "marks" || !mark || this.#complete.includes(mark)) return;
    const snapped = nearest(landmarks(this.site), (each) => distance(each, point), SNAPS_WITHIN / this.#map.scale);
    mark.ground = (snapped ?? point).map((value) => Math.round(value * 100) / 100);
    this.#changed();
  }

  async #changed() {
    const asked = ++this.#asked;
    this.#fit = null;
    this.#report("");
    this.#draw();
    if (this.#mode !== "marks" || this.#complete.length < FEWEST_MARKS) return;
    const fit = await this.#solve(false).catch((error) => error);
    if (asked !== this.#asked) return;
    if (fit instanceof Error) return this.#report(fit.message, true);
    this.#fit = fit;
    this.#draw();
    const { pose, accuracy } = fit;
    this.#report([
      `${pose.height.toFixed(1)} m high, heading ${Math.round(pose.heading)}°. The marks fit to ${fit.pixel_rms.toFixed(1)} px.`,
      accuracy ? `Expect errors of ${accuracy.rms.toFixed(1)} m, and ${accuracy.worst.toFixed(1)} m at worst.` : "The zone is out of view.",
      "Check that the blue lines lie on the paint.",
    ].join(" "));
  }

  #solve(save) {
    return ask(`/api/setup/cameras/${this.#camera}/pose`, { size: this.#preview.size, marks: this.#complete, save });
  }

  async #save() {
    try {
      if (this.#mode === "marks") await this.#solve(true);
      else await ask(`/api/setup/cameras/${this.#camera}/zone`, { size: this.#preview.size, zone: this.#zone });
      this.#report(this.site.menu ? "Saved to the demo's own site file. It applies from the next round."
        : "Saved, but not yet in force. Give the site file to this camera's box, and reload the box and the central node.");
    } catch (error) {
      this.#report(error.message, true);
    }
  }

  #report(text, isWrong = false) {
    Object.assign(byId("setup-result"), { textContent: text, className: isWrong ? "wrong" : "" });
  }

  #hint() {
    if (this.#mode === "zone") return "Click the zone's corners in the picture, in order around its edge.";
    if (this.#complete.length < this.#marks.length) return "Now click the same point on the map, or type its metres.";
    const left = FEWEST_MARKS - this.#marks.length;
    return `Click a point on the ground in the picture. ${left > 0 ? `${left} more needed, spread wide.` : "More make it better."}`;
  }

  #draw() {
    const isMarking = this.#mode === "marks";
    for (const mode of ["marks", "zone"]) setPressed(byId(`mode-${mode}`), mode === this.#mode);
    setText(byId("setup-hint"), this.#hint());
    byId("setup-save").disabled = isMarking ? !this.#fit : this.#zone.length < 3;
    this.#map.redraw();
    this.#drawTable(isMarking ? this.#marks : []);
    if (!this.#preview) return this.#picture.replaceChildren();
    const [width, height] = this.#preview.size, size = width / 90;
    const cross = ([u, v], i) => [
      svg("path", { class: "mark", d: `M${u - size} ${v}h${2 * size}M${u} ${v - size}v${2 * size}` }),
      svg("text", { x: u + size / 2, y: v - size / 2, "font-size": 1.8 * size }, String(i + 1)),
    ];
    this.#picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#picture.replaceChildren(svg("g", {},
      svg("image", { href: jpegAddress(this.#preview), width, height }),
      !isMarking && svg("polygon", { class: "zone", points: points(this.#preview.zone) }),
      !isMarking && svg("polygon", { class: "drawn", points: points(this.#zone) }),
      (this.#fit?.lines ?? []).map(({ pixels }) => svg("polyline", { class: "airport", points: points(pixels) })),
      (isMarking ? this.#marks.map(({ pixel }) => pixel) : this.#zone).map(cross)));
  }

  #drawTable(marks) {
    const metres = (i, axis) => el("input", {
      type: "number", step: "any", "aria-label": `Mark ${i + 1} ${["east", "north"][axis]}`,
      onchange: ({ target }) => ((this.#marks[i].ground[axis] = target.valueAsNumber), this.#changed()),
    });
    // The rows stay while their values change, or typing would lose its place.
    rebuild(byId("setup-marks"), marks.map(({ pixel }) => pixel), (pixels) => pixels.length && el("table", {},
      el("tr", {}, ["Mark", "Pixel", "East, m", "North, m", "Miss", ""].map((heading) => el("th", {}, heading))),
      pixels.map((pixel, i) => el("tr", {}, [String(i + 1), pixel.join(", "), metres(i, 0), metres(i, 1), "",
        el("button", { onclick: () => (this.#marks.splice(i, 1), this.#changed()) }, "Remove")].map((cell) => el("td", {}, cell))))));
    const complete = this.#complete;
    marks.forEach((mark, i) => {
      const row = byId("setup-marks").querySelectorAll("tr")[i + 1], index = complete.indexOf(mark);
      row.querySelectorAll("input").forEach((input, axis) => {
        if (input !== document.activeElement) input.value = Number.isFinite(mark.ground[axis]) ? mark.ground[axis] : "";
      });
      const isWrong = this.#fit?.wrong.includes(index), miss = this.#fit?.pixel_misses[index];
      Object.assign(row.cells[4], {
        className: isWrong ? "wrong" : "",
        textContent: isWrong ? "✕ wrong, left out" : miss == null ? "" : `${miss.toFixed(1)} px`,
      });
      if (index < 0) row.scrollIntoView({ block: "nearest" });
    });
  }

  #decorate(map) {
    const dot = (point, radius) => (map.pen.beginPath(), map.pen.arc(...map.at(point), radius, 0, 7));
    for (const point of landmarks(this.site)) dot(point, 2.5), map.fill("accent");
    map.font(0.8);
    this.#marks.forEach((mark, i) => {
      if (!mark.ground.every(Number.isFinite)) return;
      const [u, v] = map.at(mark.ground);
      dot(mark.ground, 4);
      map.fill("#ff4fd8");
      map.write(String(i + 1), [u + 10, v - 10], "ink");
    });
  }
}
