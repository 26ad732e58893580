// Recolour, highlight and describe trees that Python has drawn. Nothing here waits for a kernel.

const MOST_CLASSES = 8;
const MOST_CHILD_STRIPS = 8;

const brief = (value) => String(Number(value.toPrecision(3)));

function decode(value) {
  const bytes = Uint8Array.from(atob(value.data), (letter) => letter.charCodeAt(0));
  return { ...value, numbers: new Float32Array(bytes.buffer) };
}

function prepare(tree) {
  const children = tree.names.map(() => []);
  tree.parents?.forEach((parent, node) => children[parent]?.push(node));
  return { ...tree, children, values: tree.values.map(decode) };
}

function subtree(tree, node) {
  const found = [node];
  for (const member of found) found.push(...tree.children[member]);
  return found;
}

function phrase(tree, node) {
  const words = subtree(tree, node).filter((member) => member < tree.wordCount);
  return words.sort((a, b) => a - b).map((word) => tree.names[word]).join(" ");
}

function factList(facts) {
  const items = facts.map(([name, value]) =>
    element("span", "wb-fact", element("span", "", name), element("bdi", "", value)),
  );
  return element("div", "wb-facts", ...items);
}

function bars(classes, probabilities) {
  const ranked = classes.map((entry) => ({ ...entry, share: probabilities[entry.index] }));
  if (ranked.length > MOST_CLASSES) ranked.sort((a, b) => b.share - a.share);
  const cells = ranked.slice(0, MOST_CLASSES).flatMap(({ name, colour, share }) => {
    const bar = element("i");
    Object.assign(bar.style, { width: `${100 * share}%`, background: colour });
    const percent = element("span", "wb-number", `${(100 * share).toFixed(1)}%`);
    return [element("span", "wb-name", name), element("span", "wb-bar", bar), percent];
  });
  return element("div", "wb-bars", ...cells);
}

// One row of the details: a vector as a strip of colour, a unit at a time.
function strip(scene, value, node, label) {
  const units = value.numbers.subarray(node * value.width, (node + 1) * value.width);
  if (units.every(Number.isNaN)) return [];
  const ramp = value.low < 0 ? scene.ramps.diverging : scene.ramps.sequential;
  const canvas = Object.assign(element("canvas"), { width: value.width, height: 1 });
  const context = canvas.getContext("2d");
  units.forEach((unit, index) => {
    const fraction = (unit - value.low) / (value.high - value.low);
    context.fillStyle = ramp[Math.round(fraction * (ramp.length - 1))] ?? "#ff00ff";
    context.fillRect(index, 0, 1, 1);
  });
  const mean = `mean ${brief(units.reduce((sum, unit) => sum + unit, 0) / units.length)}`;
  const reading = element("span", "wb-number", mean);
  canvas.onmousemove = (event) => {
    const across = Math.floor((event.offsetX / canvas.clientWidth) * value.width);
    const index = Math.max(0, Math.min(across, value.width - 1));
    reading.textContent = `unit ${index}: ${brief(units[index])}`;
  };
  canvas.onmouseleave = () => (reading.textContent = mean);
  const key = element("i");
  key.style.background = `linear-gradient(to right, ${ramp})`;
  const scale = element("span", "wb-scale", brief(value.low), key, brief(value.high));
  const name = Object.assign(element("span", "wb-name", label), { title: value.path });
  return [name, canvas, scale, reading];
}

function strips(scene, tree, node) {
  return tree.values.flatMap((value) => {
    if (!value.onArcs) return strip(scene, value, node, value.name);
    const below = tree.children[node].slice(0, MOST_CHILD_STRIPS);
    const called = (child) => (child < tree.wordCount ? tree.names[child] : phrase(tree, child));
    return [
      ...below.flatMap((child) => strip(scene, value, child, `${value.name} ← ${called(child)}`)),
      ...strip(scene, value, node, `${value.name} → parent`),
    ];
  });
}

function details(scene, tree, node) {
  const heading = element("div", "wb-node-title", element("bdi", "wb-word", tree.names[node]));
  if (tree.children[node].length) heading.append(element("bdi", "wb-muted", phrase(tree, node)));
  const about = element("div", "wb-about", heading, factList(tree.facts[node]));
  if (tree.probabilities[node]) {
    about.append(bars(scene.classes, tree.probabilities[node]));
  } else if (scene.overall) {
    about.append(element("div", "wb-heading", "Whole example"), bars(scene.classes, scene.overall));
  }
  const rows = strips(scene, tree, node);
  return rows.length ? [about, element("div", "wb-strips", ...rows)] : [about];
}

function paint(picture, paints) {
  for (const node of picture.querySelectorAll("[data-node]")) {
    const [fill, ink, caption] = paints[node.dataset.node];
    node.querySelector("rect").setAttribute("fill", fill ?? "transparent");
    node.querySelector("rect").setAttribute("fill-opacity", fill ? 1 : 0);
    node.querySelector(".wb-ink").setAttribute("fill", ink ?? "currentColor");
    node.querySelector(".wb-caption").textContent = caption;
  }
  for (const edge of picture.querySelectorAll("[data-edge]")) {
    edge.querySelector(".wb-line").setAttribute("stroke-width", paints[edge.dataset.edge][3]);
  }
}

function highlight(picture, nodes) {
  const kept = nodes && new Set(nodes);
  for (const part of picture.querySelectorAll("[data-node], [data-edge]")) {
    const { node, edge } = part.dataset;
    const inside = !kept || (kept.has(Number(node ?? edge)) && Number(edge) !== nodes[0]);
    part.classList.toggle("wb-dim", !inside);
  }
}

function neighbour(tree, node, key) {
  const step = tree.rightToLeft ? -1 : 1;
  const next = {
    ArrowUp: tree.parents?.[node],
    ArrowDown: tree.children[node][0],
    ArrowLeft: node - step,
    ArrowRight: node + step,
  }[key];
  return next in tree.names ? next : node;
}

function styleButtons(scene, choose) {
  const buttons = scene.styles.map(([style, label]) => {
    const button = element("button", "", label);
    button.dataset.style = style;
    button.onclick = () => choose("drawn_as", style);
    return button;
  });
  return element("div", "wb-segments", ...buttons);
}

function colourMenu(scene, choose) {
  const menu = element("select", "", ...scene.colourings.map(({ name }) => new Option(name, name)));
  menu.onchange = () => choose("colour", menu.value);
  return menu;
}

// Build the view of one scene, and return what updates it when each trait changes.
function show(model, root, scene) {
  const trees = scene.trees.map(prepare);
  const choose = (trait, value) => {
    model.set(trait, value);
    model.save_changes();
  };
  const pictures = trees.map(() => Object.assign(element("div", "wb-picture"), { tabIndex: 0 }));
  const [styles, menu] = [styleButtons(scene, choose), colourMenu(scene, choose)];
  const [legend, panel] = [element("div", "wb-legend"), element("div", "wb-details")];
  const toolbar = element("div", "wb-toolbar");
  if (scene.styles.length > 1) toolbar.append(styles);
  if (scene.colourings.length > 1) toolbar.append(element("label", "", "Colour by", menu));
  toolbar.append(legend);
  const sentences = scene.sentences.map((text) =>
    Object.assign(element("div", "wb-sentence", text), { dir: "auto" }),
  );
  const facts = factList(scene.facts);
  if (scene.verdict) facts.prepend(element("span", `wb-badge wb-${scene.verdict}`, scene.verdict));
  const notes = scene.notes.map((note) => element("div", "wb-note", note));
  root.replaceChildren(...sentences, facts);
  if (trees.length) root.append(element("div", "wb-card", toolbar, ...pictures, panel));
  root.append(...notes);

  const selection = () => {
    const [index, node] = model.get("selected") ?? [];
    return trees[index] && node in trees[index].names ? [index, node] : [0, trees[0].root];
  };

  function select() {
    const [index, node] = selection();
    for (const marked of root.querySelectorAll(".wb-selected")) marked.classList.remove("wb-selected");
    pictures[index].querySelector(`[data-node="${node}"]`).classList.add("wb-selected");
    panel.replaceChildren(...details(scene, trees[index], node));
  }

  function recolour() {
    const colouring = scene.colourings.find(({ name }) => name === model.get("colour"));
    const { name, paints, key } = colouring ?? scene.colourings[0];
    menu.value = name;
    legend.innerHTML = key;
    pictures.forEach((picture, index) => paint(picture, paints[index]));
  }

  function draw() {
    const style = model.get("drawn_as");
    for (const button of styles.children) button.ariaPressed = button.dataset.style === style;
    pictures.forEach((picture, index) => {
      picture.innerHTML = trees[index].svg[style];
      // Shrink to fit, but scroll rather than become too small to read.
      picture.firstChild.style.minWidth = `${0.8 * picture.firstChild.getAttribute("width")}px`;
    });
    recolour();
    select();
    requestAnimationFrame(() => pictures.forEach((picture, index) => centre(picture, trees[index].root)));
  }

  pictures.forEach((picture, index) => {
    const nodeAt = (event) => event.target.closest("[data-node]")?.dataset.node;
    picture.ariaLabel = "Tree. The arrow keys move between nodes.";
    picture.onclick = (event) => nodeAt(event) && choose("selected", [index, Number(nodeAt(event))]);
    picture.onmouseover = (event) =>
      highlight(picture, nodeAt(event) && subtree(trees[index], Number(nodeAt(event))));
    picture.onmouseleave = () => highlight(picture, null);
    picture.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      event.stopPropagation();
      const [current, node] = selection();
      const next = current === index ? neighbour(trees[index], node, event.key) : trees[index].root;
      choose("selected", [index, next]);
      centre(picture, next);
    };
  });
  if (!trees.length) return {};
  draw();
  return { drawn_as: draw, colour: recolour, selected: select };
}

function centre(picture, node) {
  const box = picture.querySelector(`[data-node="${node}"]`).getBoundingClientRect();
  const frame = picture.getBoundingClientRect();
  picture.scrollLeft += (box.left + box.right - frame.left - frame.right) / 2;
}

function render({ model, el }) {
  const root = element("div", "wb wb-tree-view tex2jax_ignore mathjax_ignore");
  // Tells JupyterLab that the arrow keys are ours here, not for moving between cells.
  root.dataset.lmSuppressShortcuts = "true";
  el.replaceChildren(root);
  let updates = {};
  const rebuild = () => {
    root.replaceChildren();
    updates = model.get("scene") ? show(model, root, model.get("scene")) : {};
  };
  rebuild();
  const stops = ["drawn_as", "colour", "selected"].map((trait) =>
    follow(model, trait, () => updates[trait]?.()),
  );
  stops.push(follow(model, "scene", rebuild));
  return () => stops.forEach((stop) => stop());
}

export default { render };
