// The lower half of the player: what one step weighed, read and computed.

const [TOP_LEGAL, TOP_ILLEGAL, FEW_MOVES] = [4, 2, 5];
const VERDICTS = { r: "right", w: "wrong", l: "legal", i: "illegal" };

const percent = (share) => (share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const badge = (words, kind) => element("span", `wb-badge wb-${kind}`, words);

// A step's actions, the highest score first. "LEFT_ARC(det)" is a move with a label.
function choicesOf(scene, step) {
  const [actions, reasons, shares, verdicts] = step.choices;
  return actions.map((text, index) => {
    const action = scene.texts[text];
    const [, move = action, label = null] = action.match(/^(\w+)\((.+)\)$/s) ?? [];
    const [reason, verdict] = [scene.texts[reasons[index]], VERDICTS[verdicts[index]]];
    return { action, move, label, reason, verdict, share: shares[index] };
  });
}

// Of one move's actions, the one that speaks for it.
function bestOf(choices) {
  const having = (test) => choices.find(({ verdict }) => test(verdict));
  return having((verdict) => verdict === "right") ?? having((verdict) => verdict !== "illegal") ?? choices[0];
}

function byMove(choices) {
  const moves = new Map(choices.map(({ move }) => [move, []]));
  for (const choice of choices) moves.get(choice.move).push(choice);
  return moves;
}

const isScored = (choices) => choices.some(({ share }) => share !== null);

// The likeliest actions, illegal ones that score as high, the taken one and the oracle's.
// If the moves are few, each is there.
function shortlist(step, choices) {
  const moves = byMove(choices);
  const legal = choices.filter(({ verdict }) => verdict !== "illegal").slice(0, TOP_LEGAL);
  const tempting = choices.slice(0, TOP_LEGAL).filter(({ verdict }) => verdict === "illegal").slice(0, TOP_ILLEGAL);
  const kept = new Set(isScored(choices) || moves.size === 1 ? [...legal, ...tempting] : []);
  for (const choice of choices) if ([step.action, step.oracle].includes(choice.action)) kept.add(choice);
  for (const own of moves.size <= FEW_MOVES ? moves.values() : []) {
    if (!own.some((choice) => kept.has(choice) && choice.verdict !== "illegal")) kept.add(bestOf(own));
  }
  return choices.filter((choice) => kept.has(choice));
}

function section(kind, title, ...content) {
  return element("section", `wb-part wb-${kind}`, element("div", "wb-heading", title), ...content);
}

function clipped(words, className = "") {
  return Object.assign(element("bdi", `wb-clipped ${className}`, words), { title: words });
}

function shareBar(share) {
  const bar = element("i");
  bar.style.width = `${100 * share}%`;
  return element("span", "wb-bar", bar);
}

function actionsPart(scene, { track, number, step }, player) {
  const choices = choicesOf(scene, step);
  const taken = choices.find(({ action }) => action === step.action);
  const favourite = choices.find(({ verdict }) => verdict !== "illegal");
  const reason = element("div", "wb-reason");
  const explain = (choice) =>
    reason.replaceChildren(element("b", "", choice?.action ?? step.action), " ", choice?.reason ?? "");
  const [short, scored] = [shortlist(step, choices), isScored(choices)];
  const rows = (player.shown.all ? choices : short).map((choice) => {
    const { action, verdict, share } = choice;
    const marks = element("span", "wb-marks");
    if (choice === taken) marks.append(step.forced ? badge("forced", "stopped") : badge("taken", "running"));
    if (verdict === "illegal") marks.append(badge("illegal", "barred"));
    if (verdict === "right") marks.append(badge(action === step.oracle ? "oracle" : "also right", "right"));
    if (verdict === "wrong" && ([taken, favourite].includes(choice) || !scored)) marks.append(badge("wrong", "wrong"));
    const weighed = share !== null && verdict !== "illegal";
    const force = button("Force", () => player.ask("force", number, action, track.name), `Take ${action} here`);
    force.ariaLabel = `Force ${action}`;
    const weight = [weighed ? shareBar(share) : element("span"), element("span", "wb-number", weighed ? percent(share) : "")];
    const ending = [marks, scene.live && verdict !== "illegal" && choice !== taken ? force : element("span")];
    // With no probabilities to show, there is room for every action's reason.
    const cells = scored ? [...weight, ...ending] : [...ending, element("span", "", choice.reason)];
    const row = element("div", `wb-choice wb-is-${verdict}`, clipped(action, "wb-action"), ...cells);
    row.onpointerenter = force.onfocus = () => explain(choice);
    return row;
  });
  const list = element("div", scored ? "wb-choices" : "wb-choices wb-unscored", ...rows);
  list.onpointerleave = () => explain(taken);
  explain(taken);
  const words = player.shown.all ? "Only the top actions" : `All ${choices.length} actions`;
  const more = short.length < choices.length ? button(words, () => player.toggle("all"), "", "wb-plain") : null;
  return section("actions", "Actions", list, more, scored || !choices.length ? reason : null);
}

// While the pointer is on a row, mark what it speaks of elsewhere in the player.
function pointing(row, player, selector) {
  const mark = (on) => player.root.querySelectorAll(selector).forEach((part) => part.classList.toggle("wb-pointed", on));
  row.onpointerenter = () => mark(true);
  row.onpointerleave = () => mark(false);
  return row;
}

function featuresPart(scene, { step }, player) {
  const rows = step.features.map(([name, value, node]) => {
    const word = node === null || nameOf(scene, node) === value ? "" : nameOf(scene, node);
    const read = element("span", "wb-reading", clipped(value), clipped(word, "wb-muted"));
    return pointing(element("div", "wb-pair", clipped(name, "wb-term"), read), player, `[data-node="${node}"]`);
  });
  return rows.length ? section("features", "Features", element("div", "wb-pairs", ...rows)) : null;
}

function linksPart(scene, { step }, player) {
  const rows = step.links.map((link, index) => {
    const [name, track, number, layer] = link;
    const source = scene.source(link);
    const read = element("span", "wb-reading");
    if (source) {
      const jump = button(`${track} ${number}`, () => player.go(source.position), "Go to that step", "wb-plain wb-source");
      jump.style.setProperty("--wb-tone", source.track.colour);
      read.append(jump, clipped(source.step.caption), clipped(layer, "wb-muted"));
    } else {
      read.append(clipped(`${track}: no step, so zeros`, "wb-muted"));
    }
    const row = element("div", "wb-pair", clipped(name, "wb-term"), read);
    return pointing(row, player, `[data-link="${index}"], [data-position="${source?.position}"]`);
  });
  return rows.length ? section("links", "Links", element("div", "wb-pairs", ...rows)) : null;
}

function rivalsPart({ track, step }, player) {
  const best = Math.max(...step.rivals.map(({ score }) => score ?? -Infinity));
  const weights = step.rivals.map(({ score }) => Math.exp((score ?? -Infinity) - best) || 0);
  const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
  const rows = step.rivals.map(({ last, length, parts, score, wins }, rank) => {
    const first = length - last.length;
    const actions = last.map((action, k) => element(parts !== null && first + k >= parts ? "b" : "span", "", ` ${action}`));
    const path = element("span", "wb-path", element("bdi", "", first ? "…" : "", ...actions));
    const fate = parts === null ? element("span") : button(`parts at ${parts}`, () => player.go(track.start + parts), "Go to where it leaves the winner", "wb-plain");
    const figure = Object.assign(element("span", "wb-number", score?.toFixed(2).replace("-0.00", "0.00") ?? "–"), { title: "Log-probability" });
    return element("div", "wb-rival", path, shareBar(weights[rank] / total), figure, wins ? badge("wins", "running") : fate);
  });
  return rows.length ? section("beam", "Beam after this step", element("div", "wb-rivals", ...rows)) : null;
}

// Values come as little-endian half floats, in fractions of the layer's largest.
function unitOf({ bytes, high }, index) {
  const bits = bytes.charCodeAt(2 * index) | (bytes.charCodeAt(2 * index + 1) << 8);
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return NaN;
  const size = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return (bits >> 15 ? -size : size) * high;
}

// Paint some steps of a layer: a row of pixels for each step, a column for each unit.
function heat(scene, layer, first, count) {
  layer.bytes ??= atob(layer.data);
  const ramp = rampOf(scene, layer);
  const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)).concat(255);
  const [colours, absent] = [ramp.map(channels), [128, 128, 128, 30]];
  const units = Float32Array.from({ length: count * layer.width }, (_, index) => unitOf(layer, first * layer.width + index));
  const image = new ImageData(layer.width, count);
  units.forEach((unit, index) => {
    const place = Math.round(((unit - layer.low) / (layer.high - layer.low)) * (ramp.length - 1));
    image.data.set(colours[place] ?? absent, 4 * index);
  });
  const canvas = Object.assign(element("canvas"), { width: layer.width, height: count });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const under = (event) => [
    first + partAt(event.offsetY, canvas.clientHeight, count),
    partAt(event.offsetX, canvas.clientWidth, layer.width),
  ];
  return { canvas, units, under };
}

function layerRows(scene, { track, number }, layer, player) {
  const strip = heat(scene, layer, number, 1);
  const sum = strip.units.reduce((total, unit) => total + unit, 0);
  const mean = strip.units.every(Number.isNaN) ? "no value at this step" : `mean ${brief(sum / layer.width)}`;
  const reading = element("span", "wb-number", mean);
  const readOut = ({ canvas, under }) => {
    canvas.onmousemove = (event) => {
      const [step, unit] = under(event);
      const where = step === number ? `unit ${unit}` : `step ${step}, unit ${unit}`;
      reading.textContent = `${where}: ${brief(unitOf(layer, step * layer.width + unit))}`;
    };
    canvas.onmouseleave = () => (reading.textContent = mean);
    return canvas;
  };
  const switchName = `layer ${track.name} ${layer.name}`;
  const name = button(layer.name, () => player.toggle(switchName), `${layer.name}: show every step`, "wb-plain wb-clipped");
  name.ariaExpanded = Boolean(player.shown[switchName]);
  const rows = [name, readOut(strip), scaleKey(scene, layer), reading];
  if (!player.shown[switchName]) return rows;

  const count = track.steps.length;
  const whole = (layer.whole ??= heat(scene, layer, 0, count));
  whole.canvas.onclick = (event) => player.go(track.start + whole.under(event)[0]);
  const marker = element("i");
  Object.assign(marker.style, { top: `${(100 * number) / count}%`, height: `${100 / count}%` });
  const map = element("div", "wb-all-steps", readOut(whole), marker);
  map.style.height = `${Math.min(8 * count, 240)}px`;
  return [...rows, element("span", "wb-muted wb-axis", "steps ↓ units →"), map];
}

function activationsPart(scene, moment, player) {
  const rows = moment.track.layers.flatMap((layer) => (layer.width ? layerRows(scene, moment, layer, player) : []));
  return rows.length ? section("activations", "Activations", element("div", "wb-layers", ...rows)) : null;
}

function stepDetails(scene, moment, player) {
  if (!moment.step) return [element("div", "wb-muted", "Finished. Step back to see how each action was chosen.")];
  const column = (...parts) => parts.some(Boolean) && element("div", "wb-column", ...parts);
  return [
    column(actionsPart(scene, moment, player), rivalsPart(moment, player)),
    column(featuresPart(scene, moment, player), linksPart(scene, moment, player)),
    activationsPart(scene, moment, player),
  ].filter(Boolean);
}
