// The upper half of the player: what has been built, the stack and buffer, and the timeline.
// A moment is { track, number, position, step }; the last one has no step.

const LANE_PITCH = 44;
const CELL_HEIGHT = 22;
const MOST_CHIPS = 40;

const nameOf = (scene, node) => (node < 0 ? "ROOT" : scene.names[node]);
const stateAt = (moment) => moment.step ?? moment.track.end;

function vector(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

function keyEntry(kind, words) {
  return element("span", "", element("i", `wb-key-${kind}`), words);
}

// Scroll a frame sideways, and only if a part of it is out of sight.
function reveal(frame, part) {
  if (!part) return;
  const [box, seen] = [part.getBoundingClientRect(), frame.getBoundingClientRect()];
  if (box.left < seen.left + 60 || box.right > seen.right - 60) {
    frame.scrollLeft += (box.left + box.right - seen.left - seen.right) / 2;
  }
  if (box.bottom > seen.bottom) frame.scrollTop += box.bottom - seen.bottom + 24;
}

function drawInto(frame, markup) {
  frame.innerHTML = markup;
  // Shrink to fit, but scroll rather than become too small to read.
  frame.firstChild.style.minWidth = `${0.85 * frame.firstChild.getAttribute("width")}px`;
}

// Where in time each edge, phrase and tag of a picture is made.
function history(scene, owner) {
  const [edges, phrases, tags] = [new Map(), new Map(), new Map()];
  for (const { track, step, position } of scene.moments.slice(0, -1)) {
    for (const [node, name] of step.tags) tags.set(node, [...(tags.get(node) ?? []), { name, position }]);
    for (const [node, head, fault] of track === owner ? step.arcs : []) {
      edges.set(node, { position, fault });
      if (head >= scene.wordCount) phrases.set(head, position);
    }
  }
  return { edges, phrases, tags };
}

function picture(scene, player) {
  const [frame, gold] = [element("div", "wb-scene"), element("div", "wb-scene wb-gold")];
  const legend = element("div", "wb-scene-key");
  let [owner, made] = [null, null];
  const goldButton = button("Gold tree", () => player.toggle("gold"), "Show the right answer below");

  function load() {
    drawInto(frame, scene.pictures[owner.index]);
    frame.firstChild.ariaLabel = owner.aligned ? "The alignment so far" : "The analysis so far";
    made = history(scene, owner);
    for (const edge of frame.querySelectorAll("[data-edge]")) {
      const fault = made.edges.get(Number(edge.dataset.edge))?.fault;
      if (fault) edge.prepend(vector("title", {}, fault));
      edge.classList.toggle("wb-astray", Boolean(fault));
    }
    for (const node of made.phrases.keys()) {
      frame.querySelector(`[data-node="${node}"] > title`).textContent = nameOf(scene, node);
    }
    const entries = owner.aligned ? [] : [keyEntry("stack", "on the stack"), keyEntry("buffer", "in the buffer")];
    if (made.edges.size) entries.push(keyEntry("now", "this step"), keyEntry("later", "to come"));
    if (frame.querySelector(".wb-astray")) entries.push(keyEntry("astray", "not in the gold tree"));
    if (owner.aligned) entries.push(Object.assign(element("span"), { innerHTML: scene.attentionKey }));
    legend.replaceChildren(...entries, scene.gold ? goldButton : "");
  }

  function update(moment) {
    if (owner !== scene.tracks[moment.track.picture]) {
      owner = scene.tracks[moment.track.picture];
      load();
    }
    const state = stateAt(moment);
    const [stack, buffer] = [new Set(state.stack), new Set(state.buffer)];
    const time = (part, position) => {
      part.dataset.when = position < moment.position ? "past" : position === moment.position ? "now" : "later";
    };
    for (const part of frame.querySelectorAll("[data-node]")) {
      const node = Number(part.dataset.node);
      part.dataset.place = stack.has(node) ? "stack" : buffer.has(node) ? "buffer" : "done";
      if (node >= scene.wordCount) time(part, made.phrases.get(node));
      const given = (made.tags.get(node) ?? []).filter(({ position }) => position < moment.position);
      const caption = part.querySelector(".wb-caption");
      if (caption) caption.textContent = given.map(({ name }) => name).join(" ");
    }
    for (const edge of frame.querySelectorAll("[data-edge]")) {
      time(edge, made.edges.get(Number(edge.dataset.edge))?.position);
    }
    for (const row of frame.querySelectorAll("[data-step]")) time(row, owner.start + Number(row.dataset.step));
    const focus = state.buffer[0] ?? state.stack.at(-1);
    reveal(frame, frame.querySelector(`[data-step][data-when="now"]`) ?? frame.querySelector(`[data-node="${focus}"]`));

    gold.hidden = !(scene.gold && player.shown.gold);
    goldButton.ariaPressed = !gold.hidden;
    if (!gold.hidden) {
      if (!gold.firstChild) drawInto(gold, scene.gold);
      reveal(gold, gold.querySelector(`[data-node="${focus}"]`));
    }
  }

  // A click on an arc, a phrase or a symbol goes to the step that made it.
  frame.onclick = (event) => {
    const { edge, node, step } = event.target.closest("[data-edge], [data-node], [data-step]")?.dataset ?? {};
    const own = made.phrases.get(Number(node)) ?? made.edges.get(Number(edge ?? node))?.position;
    const position = step ? owner.start + Number(step) : (own ?? made.tags.get(Number(node))?.[0].position);
    if (position !== undefined) player.go(position);
  };
  return { el: element("div", "", frame, gold, legend), update };
}

function chips(scene, nodes, letter) {
  const shown = nodes.slice(0, MOST_CHIPS).map((node, depth) => {
    const chip = element("span", "wb-chip", element("bdi", "", nameOf(scene, node)));
    if (letter && depth < 2) chip.append(element("sub", "", `${letter}${depth}`));
    chip.dataset.node = node;
    chip.title = nameOf(scene, node);
    return chip;
  });
  if (nodes.length > MOST_CHIPS) shown.push(element("span", "wb-muted", `+${nodes.length - MOST_CHIPS}`));
  return shown.length ? shown : [element("span", "wb-muted", "empty")];
}

// The stack's top and the buffer's front face each other in the middle.
function stackAndBuffer(scene) {
  const el = Object.assign(element("div", "wb-state"), { dir: scene.rightToLeft ? "rtl" : "ltr" });
  const side = (kind, title, items) =>
    element("div", `wb-${kind}`, element("div", "wb-heading", title), element("div", "wb-chips", ...items));

  function update(moment) {
    const { stack, buffer } = stateAt(moment);
    if (moment.track.aligned) {
      const symbols = moment.track.steps.slice(0, moment.number).flatMap(({ emits }) => emits ?? []);
      const written = chips({ names: symbols }, [...symbols.keys()].reverse());
      for (const chip of written) delete chip.dataset.node;
      el.replaceChildren(side("stack", "Written so far", written), side("buffer", "Input left", chips(scene, buffer)));
    } else {
      const below = side("stack", "Stack", chips(scene, [...stack].reverse(), "s"));
      el.replaceChildren(below, side("buffer", "Buffer", chips(scene, buffer, "b")));
    }
  }
  return { el, update };
}

// A curve from a step back to the one it read. Across is in percent, so resizing needs no redraw.
function linkCurve(from, to) {
  const across = ({ track, number }) => (100 * (number + 0.5)) / track.steps.length;
  const top = ({ track }) => LANE_PITCH * (track.index + 1) - CELL_HEIGHT;
  const [x0, y0, x1] = [across(from), top(from), across(to)];
  if (from.track === to.track) {
    const peak = y0 - Math.min(27, 12 + Math.abs(x0 - x1) / 2);
    return `M${x0} ${y0}C${x0} ${peak} ${x1} ${peak} ${x1} ${y0}`;
  }
  const y1 = top(to) + CELL_HEIGHT;
  return `M${x0} ${y0}C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
}

// A lane for each component and a cell for each step, with the links of one step drawn over them.
function timeline(scene, player) {
  const cells = scene.moments.slice(0, -1).map(({ step, position }) => {
    const cell = element("span", "wb-step", element("bdi", "", step.caption));
    cell.classList.toggle("wb-objects", step.disagrees);
    cell.classList.toggle("wb-forced", step.forced);
    cell.dataset.position = position;
    return cell;
  });
  const lanes = scene.tracks.map((track) => {
    const lane = element("div", "wb-lane");
    for (const cell of cells.slice(track.start, track.start + track.steps.length)) lane.append(cell);
    lane.style.setProperty("--wb-tone", track.colour);
    return lane;
  });
  const names = scene.tracks.map((track) =>
    button(track.name, () => player.go(track.start), `${track.system}, ${track.steps.length} steps`, "wb-plain"),
  );
  const box = `0 0 100 ${LANE_PITCH * lanes.length}`;
  const curves = vector("svg", { viewBox: box, preserveAspectRatio: "none", class: "wb-curves" });
  const area = element("div", "wb-lanes", ...lanes, curves);
  let current;

  function showLinks(moment) {
    for (const cell of area.querySelectorAll(".wb-read")) cell.classList.remove("wb-read");
    const paths = (moment.step?.links ?? []).flatMap((link, index) => {
      const source = scene.source(link);
      if (!source) return [];
      cells[source.position].classList.add("wb-read");
      return vector("path", { d: linkCurve(moment, source), stroke: source.track.colour, "data-link": index });
    });
    curves.replaceChildren(...paths);
  }

  function update(moment) {
    current = moment;
    cells.forEach((cell, position) => {
      const when = position < moment.position ? "past" : position === moment.position ? "now" : "later";
      if (cell.dataset.when !== when) cell.dataset.when = when;
    });
    showLinks(moment);
  }

  const momentUnder = (event) => scene.moments[event.target.closest(".wb-step")?.dataset.position];
  area.onpointerover = (event) => {
    const moment = momentUnder(event);
    if (moment && event.buttons === 1) return player.go(moment.position);
    showLinks(moment ?? current);
    const secret = player.practising && moment?.position >= current.position;
    area.title = moment && !secret ? `${moment.track.name}, step ${moment.number}: ${moment.step.action}` : "";
  };
  area.onpointerdown = (event) => momentUnder(event) && player.go(momentUnder(event).position);
  area.onpointerleave = () => showLinks(current);

  const steps = scene.tracks.flatMap((track) => track.steps);
  const legend = element("div", "wb-scene-key");
  if (steps.some((step) => step.links.length)) legend.append(keyEntry("link", "reads an earlier step"));
  if (steps.some((step) => step.disagrees)) legend.append(keyEntry("objects", "the oracle disagrees"));
  if (steps.some((step) => step.forced)) legend.append(keyEntry("forced", "forced"));
  return { el: element("div", "wb-timeline", element("div", "wb-lane-names", ...names), area, legend), update };
}
