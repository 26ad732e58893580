// Recolour, highlight and describe trees that Python has drawn. Nothing here waits for a kernel.

const EDGE_WIDTH = 1.2;

function paint(picture, { fills, inks, captions }) {
  for (const node of picture.querySelectorAll("[data-node]")) {
    const [fill, ink, caption] = [fills, inks, captions].map((column) => column[node.dataset.node]);
    node.querySelector("rect").setAttribute("fill", fill ?? "transparent");
    node.querySelector("rect").setAttribute("fill-opacity", fill ? 1 : 0);
    node.querySelector(".wb-ink").setAttribute("fill", ink ?? "currentColor");
    node.querySelector(".wb-caption").textContent = caption;
  }
}

function unitPaints(scene, tree, path, unit) {
  const value = tree.values.find((each) => each.path === path && unit < each.width);
  const numbers = tree.names.map((_, node) => value?.numbers[node * value.width + unit]);
  const fills = numbers.map((number) => (Number.isFinite(number) ? unitFill(scene, value, number) : null));
  const captions = numbers.map((number, node) => (fills[node] ? number.toFixed(2).replace("-0.00", "0.00") : ""));
  return { fills, inks: fills.map((fill) => scene.inks[fill]), captions };
}

// Give a class to the nodes that pass a test, and to the edges above them.
function markParts(picture, name, test) {
  for (const part of picture.querySelectorAll("[data-node], [data-edge]")) {
    const { node, edge } = part.dataset;
    part.classList.toggle(name, test(Number(node ?? edge), edge !== undefined));
  }
}

function highlight(picture, nodes) {
  const kept = new Set(nodes);
  markParts(picture, "wb-dim", (node, isEdge) => kept.size > 0 && (!kept.has(node) || (isEdge && node === nodes[0])));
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

function header(scene, trees, choose) {
  const sentences = scene.sentences.map((text) =>
    Object.assign(element("div", "wb-sentence", text), { dir: "auto" }),
  );
  const facts = factList(scene.facts);
  if (scene.verdict) facts.prepend(element("span", `wb-badge wb-${scene.verdict}`, scene.verdict));
  trees.forEach((tree, index) => {
    if (!(tree.decisive in tree.names)) return;
    const name = tree.decisive < tree.wordCount ? tree.names[tree.decisive] : phrase(tree, tree.decisive);
    const link = button(element("bdi", "", name), () => choose({ selected: [index, tree.decisive] }));
    link.title = "Select the node from which the root's prediction rises unchanged";
    facts.append(element("span", "wb-fact wb-flip", element("span", "", "flips at"), link));
  });
  return [...sentences, facts];
}

// What a scene's controls and frames depend on. While it stays the same, so do they: a model that
// is learning recolours its tree without closing a menu or losing the reader's place.
const outlineOf = (scene) => ({
  names: scene.trees.map(({ names }) => names),
  parents: scene.trees.map(({ parents }) => parents),
  styles: scene.styles,
  colourings: scene.colourings.map(({ name }) => name),
  arcWidths: scene.arcWidths.map(({ name }) => name),
  hasValues: scene.trees.some(({ values }) => values.length),
  waveCount: 1 + Math.max(0, ...scene.trees.flatMap((tree) => tree.waves ?? [0])),
});

function frameOf(outline) {
  const controls = toolbar(outline);
  const [head, heat, panel, notes] = ["", "wb-heat", "wb-details", ""].map((name) => element("div", name));
  const pictures = outline.names.map(() => Object.assign(element("div", "wb-picture"), { tabIndex: 0 }));
  const panes = pictures.map((picture) => element("div", "wb-pane", element("div", "wb-pane-title"), picture));
  const card = element("div", "wb-card", controls.element, element("div", "wb-panes", ...panes), heat, panel);
  const parts = panes.length ? [head, card, notes] : [head, notes];
  return { key: JSON.stringify(outline), parts, controls, head, pictures, panes, heat, panel, notes, wave: null };
}

// Fill a frame with one scene. Return what updates it when each trait changes.
function show(model, frame, scene, isNewFrame) {
  const { controls, pictures, panes, heat, panel } = frame;
  const { styles, menu, unit, widths, grid, legend } = controls;
  const trees = scene.trees.map(prepare);
  const choose = (traits) => {
    for (const [trait, value] of Object.entries(traits)) model.set(trait, value);
    model.save_changes();
  };
  frame.head.replaceChildren(...header(scene, trees, choose));
  frame.notes.replaceChildren(...scene.notes.map((note) => element("div", "wb-note", note)));
  if (!trees.length) return {};

  const selection = () => {
    const [index, node] = model.get("selected") ?? [];
    return trees[index] && node in trees[index].names ? [index, node] : [0, trees[0].root];
  };
  // The value that the tree is coloured by, or else its state; and the unit, if one is shown.
  const valueIn = (tree) => tree.values.find(({ path }) => path === model.get("colour")) ?? tree.values[0];
  const shownValue = () => {
    const values = trees.flatMap((tree) => tree.values);
    const named = values.filter(({ path }) => path === model.get("colour")).sort((a, b) => b.width - a.width)[0];
    return [named ?? values[0], named && model.get("unit") < named.width ? model.get("unit") : -1];
  };
  const pickUnit = (colour, unit) => choose({ colour, unit });
  const chosenWidths = () => {
    const name = model.get("arc_widths");
    return name === "nothing" ? null : (scene.arcWidths.find((each) => each.name === name) ?? scene.arcWidths[0]);
  };

  Object.assign(controls.actions, {
    choose,
    showWave,
    pickUnit: (number) => pickUnit(shownValue()[0].path, number),
    toggleWidths: (name) => choose({ arc_widths: chosenWidths()?.name === name ? "nothing" : name }),
    toggleHeatmap: () => choose({ heatmap: !model.get("heatmap") }),
  });

  const nodeIn = (index, node) => pictures[index].querySelector(`[data-node="${node}"]`);

  function showWave(latest) {
    const wave = (frame.wave = latest);
    trees.forEach(({ waves }, index) => {
      markParts(pictures[index], "wb-later", (node) => wave !== null && waves?.[node] > wave);
      markParts(pictures[index], "wb-now", (node) => waves?.[node] === wave);
    });
  }

  let map = null;
  function showHeatmap() {
    const [index, node] = selection();
    const value = model.get("heatmap") ? valueIn(trees[index]) : undefined;
    grid.press(Boolean(model.get("heatmap")));
    if (!map || value !== map.value) {
      const pick = (row, column) =>
        choose({ selected: [index, row], ...(column >= 0 && { colour: value.path, unit: column }) });
      map = value && heatmap(scene, trees[index], value, pick);
      heat.replaceChildren(...(map ? [map.element] : []));
    }
    map?.mark(node, shownValue()[1]);
  }

  function select(scrolls = true) {
    const [index, node] = selection();
    const { twin } = trees[index];
    const other = twin?.nodes[node] ?? -1;
    for (const marked of pictures.map((each) => each.querySelector(".wb-selected"))) marked?.classList.remove("wb-selected");
    for (const [tree, at] of other < 0 ? [[index, node]] : [[index, node], [twin.tree, other]]) {
      nodeIn(tree, at).classList.add("wb-selected");
      if (scrolls) requestAnimationFrame(() => reveal(pictures[tree], nodeIn(tree, at)));
    }
    const theirs = trees[twin?.tree]?.probabilities[other];
    panel.replaceChildren(...details(scene, trees[index], node, theirs, pickUnit));
    showHeatmap();
  }

  function recolour() {
    const colouring = scene.colourings.find(({ name }) => name === model.get("colour")) ?? scene.colourings[0];
    const [[value, number], lines] = [shownValue(), chosenWidths()];
    menu.value = colouring.name;
    Object.assign(unit, { max: (value?.width ?? 1) - 1, value: number < 0 ? "" : number });
    widths.press(lines?.name);
    legend.innerHTML = (number < 0 ? colouring.key : "") + (lines?.key ?? "") + scene.key;
    if (number >= 0) legend.prepend(element("span", "wb-unit-key", scaleKey(scene, value), `unit ${number} of ${value.path}`));
    const paints = JSON.parse(colouring.paints);
    pictures.forEach((picture, index) => {
      paint(picture, number < 0 ? paints[index] : unitPaints(scene, trees[index], value.path, number));
      for (const edge of picture.querySelectorAll("[data-edge]")) {
        edge.querySelector(".wb-line").setAttribute("stroke-width", lines?.widths[index][edge.dataset.edge] ?? EDGE_WIDTH);
      }
    });
    showHeatmap();
  }

  function draw(scrolls = true) {
    styles.press(model.get("drawn_as"));
    pictures.forEach((picture, index) => {
      picture.innerHTML = trees[index].svg[model.get("drawn_as")];
      // Shrink to fit, but scroll rather than become too small to read.
      const least = (trees[index].twin ? 0.68 : 0.8) * picture.firstChild.getAttribute("width");
      picture.firstChild.style.minWidth = `${least}px`;
      panes[index].style.flexBasis = `${least + 14}px`;
      if (scrolls && trees[index].rightToLeft) requestAnimationFrame(() => (picture.scrollLeft = picture.scrollWidth));
    });
    recolour();
    select(scrolls);
    showWave(frame.wave);
  }

  pictures.forEach((picture, index) => {
    const nodeAt = (event) => event.target.closest("[data-node]")?.dataset.node;
    panes[index].firstChild.textContent = trees[index].title;
    picture.ariaLabel = "Tree. The arrow keys move between nodes.";
    picture.onclick = (event) => nodeAt(event) && choose({ selected: [index, Number(nodeAt(event))] });
    picture.onmouseover = (event) =>
      highlight(picture, nodeAt(event) ? subtree(trees[index], Number(nodeAt(event))) : []);
    picture.onmouseleave = () => highlight(picture, []);
    picture.onkeydown = (event) => {
      if (!event.key.startsWith("Arrow")) return;
      event.preventDefault();
      event.stopPropagation();
      const [current, node] = selection();
      const next = current === index ? neighbour(trees[index], node, event.key) : trees[index].root;
      choose({ selected: [index, next] });
    };
  });
  draw(isNewFrame);
  const looks = { drawn_as: draw, colour: recolour, unit: recolour, arc_widths: recolour };
  return { ...looks, heatmap: showHeatmap, selected: select };
}

function render({ model, el }) {
  const root = element("div", "wb wb-tree-view tex2jax_ignore mathjax_ignore");
  keepKeys(root);
  el.replaceChildren(root);
  let [updates, frame] = [{}, null];
  const rebuild = () => {
    const scene = model.get("scene");
    const outline = scene && outlineOf(scene);
    const isNewFrame = frame?.key !== JSON.stringify(outline);
    if (isNewFrame) {
      frame?.controls.stop();
      frame = outline && frameOf(outline);
      root.replaceChildren(...(frame?.parts ?? []));
    }
    updates = scene ? show(model, frame, scene, isNewFrame) : {};
  };
  rebuild();
  const stops = ["drawn_as", "colour", "unit", "arc_widths", "heatmap", "selected"].map((trait) =>
    follow(model, trait, () => updates[trait]?.()),
  );
  stops.push(follow(model, "scene", rebuild), () => frame?.controls.stop());
  return () => stops.forEach((stop) => stop());
}
