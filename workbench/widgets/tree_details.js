// What a tree view says about one node: its facts, probabilities and vectors.

const MOST_CLASSES = 8;
const MOST_CHILD_STRIPS = 8;

const brief = (value) => (Math.abs(value) >= 1e5 ? value.toExponential(1) : String(Number(value.toPrecision(3))));

// A kernel sends bytes as they are, and a saved page holds them in base64.
function bufferOf(data) {
  if (typeof data !== "string") return data.buffer.slice(data.byteOffset, data.byteOffset + data.byteLength);
  const letters = atob(data);
  const bytes = new Uint8Array(letters.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = letters.charCodeAt(k);
  return bytes.buffer;
}

const decode = (value) => ({ ...value, numbers: new Float32Array(bufferOf(value.data)) });

function prepare(tree) {
  const children = tree.names.map(() => []);
  tree.parents?.forEach((parent, node) => children[parent]?.push(node));
  return { ...tree, children, values: tree.values.map(decode) };
}

const rampOf = (scene, value) => (value.low < 0 ? scene.ramps.diverging : scene.ramps.sequential);

// The colour of one unit, or undefined where it has no number.
function unitFill(scene, value, number) {
  const ramp = rampOf(scene, value);
  return ramp[Math.round(((number - value.low) / (value.high - value.low)) * (ramp.length - 1))];
}

function scaleKey(scene, value) {
  const key = element("i");
  key.style.background = `linear-gradient(to right, ${rampOf(scene, value)})`;
  return element("span", "wb-scale", brief(value.low), key, brief(value.high));
}

// Which of `count` equal parts of an element the pointer is on.
const partAt = (offset, size, count) => Math.max(0, Math.min(Math.floor((offset / size) * count), count - 1));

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

// `other` marks what the same node has on the other side of a contrast.
function bars(classes, probabilities, other) {
  const ranked = classes.map((entry) => ({ ...entry, share: probabilities[entry.index] }));
  if (ranked.length > MOST_CLASSES) ranked.sort((a, b) => b.share - a.share);
  const cells = ranked.slice(0, MOST_CLASSES).flatMap(({ name, colour, share, index }) => {
    const bar = element("i");
    Object.assign(bar.style, { width: `${100 * share}%`, background: colour });
    const percent = element("span", "wb-number", `${(100 * share).toFixed(1)}%`);
    const mark = other && Object.assign(element("b"), { title: `${(100 * other[index]).toFixed(1)}% in the other tree` });
    if (mark) mark.style.left = `${100 * other[index]}%`;
    return [element("span", "wb-name", name), element("span", "wb-bar", bar, mark), percent];
  });
  if (other) cells.push(element("span", "wb-muted wb-footnote", "The tick is this node in the other tree."));
  return element("div", "wb-bars", ...cells);
}

// One row of the details: a vector as a strip of colour, a unit at a time.
function strip(scene, value, node, label, pickUnit) {
  const units = value.numbers.subarray(node * value.width, (node + 1) * value.width);
  if (units.every(Number.isNaN)) return [];
  const canvas = Object.assign(element("canvas"), { width: value.width, height: 1 });
  const context = canvas.getContext("2d");
  units.forEach((unit, index) => {
    context.fillStyle = unitFill(scene, value, unit) ?? "#ff00ff";
    context.fillRect(index, 0, 1, 1);
  });
  const mean = `mean ${brief(units.reduce((sum, unit) => sum + unit, 0) / units.length)}`;
  const reading = element("span", "wb-number", mean);
  const unitAt = (event) => partAt(event.offsetX, canvas.clientWidth, value.width);
  canvas.onmousemove = (event) => (reading.textContent = `unit ${unitAt(event)}: ${brief(units[unitAt(event)])}`);
  canvas.onclick = (event) => pickUnit(value.path, unitAt(event));
  canvas.onmouseleave = () => (reading.textContent = mean);
  const name = Object.assign(element("span", "wb-name", label), { title: value.path });
  return [name, canvas, scaleKey(scene, value), reading];
}

function strips(scene, tree, node, pickUnit) {
  const row = (value, at, label) => strip(scene, value, at, label, pickUnit);
  return tree.values.flatMap((value) => {
    if (!value.onArcs) return row(value, node, value.name);
    const below = tree.children[node].slice(0, MOST_CHILD_STRIPS);
    const called = (child) => (child < tree.wordCount ? tree.names[child] : phrase(tree, child));
    return [
      ...below.flatMap((child) => row(value, child, `${value.name} ← ${called(child)}`)),
      ...row(value, node, `${value.name} → parent`),
    ];
  });
}

function details(scene, tree, node, twinProbabilities, pickUnit) {
  const heading = element("div", "wb-node-title", element("bdi", "wb-word", tree.names[node]));
  if (tree.children[node].length) heading.append(element("bdi", "wb-muted", phrase(tree, node)));
  const about = element("div", "wb-about", heading, factList(tree.facts[node]));
  if (tree.probabilities[node]) {
    about.append(bars(scene.classes, tree.probabilities[node], twinProbabilities));
  } else if (tree.overall) {
    about.append(element("div", "wb-heading", "Whole example"), bars(scene.classes, tree.overall));
  }
  const rows = strips(scene, tree, node, pickUnit);
  return rows.length ? [about, element("div", "wb-strips", ...rows)] : [about];
}
