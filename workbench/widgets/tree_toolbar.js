// The controls above a tree. Each sets a trait, except for the waves, which are only played.

const WAVE_MILLISECONDS = 650;

// Buttons of which the one named by `press` is down.
function segments(choices, choose) {
  const buttons = choices.map(([name, label]) => button(label, () => choose(name)));
  const press = (chosen) => buttons.forEach((each, k) => (each.ariaPressed = choices[k][0] === chosen));
  return { press, element: element("div", "wb-segments", ...buttons) };
}

function colourMenu(names, choose) {
  const menu = element("select", "", ...names.map((name) => new Option(name, name)));
  menu.onchange = () => choose(menu.value);
  return menu;
}

function unitField(choose) {
  const field = Object.assign(element("input", "wb-unit"), { type: "number", min: 0, placeholder: "all" });
  field.oninput = () => {
    const unit = Math.min(Math.floor(field.valueAsNumber), Number(field.max));
    choose(unit >= 0 ? unit : -1);
  };
  return field;
}

// `show` gets the latest wave that has run, or null for the finished evaluation.
function wavePlayer(count, show) {
  const slider = Object.assign(element("input"), { type: "range", min: 1, max: count, ariaLabel: "Wave" });
  const [play, reading] = [button("Play", toggle), element("span", "wb-number")];
  let timer = 0;
  function go(wave, finished = false) {
    slider.value = wave;
    reading.textContent = `wave ${wave} of ${count}`;
    show(finished ? null : wave - 1);
  }
  function stop() {
    clearInterval(timer);
    timer = 0;
    play.textContent = "Play";
  }
  function advance() {
    if (slider.valueAsNumber < count) return go(slider.valueAsNumber + 1);
    stop();
    go(count, true);
  }
  function toggle() {
    if (timer) return stop();
    go(slider.valueAsNumber < count ? slider.valueAsNumber : 1);
    play.textContent = "Pause";
    timer = setInterval(advance, Math.min(WAVE_MILLISECONDS, 12000 / count));
  }
  slider.oninput = () => {
    stop();
    go(slider.valueAsNumber, slider.valueAsNumber === count);
  };
  go(count, true);
  return { stop, element: element("div", "wb-waves", play, slider, reading) };
}

// The controls that an outline calls for. They call `actions`, which each scene fills in anew.
function toolbar(outline) {
  const actions = {};
  const styles = segments(outline.styles, (drawn_as) => actions.choose({ drawn_as }));
  const menu = colourMenu(outline.colourings, (colour) => actions.choose({ colour }));
  const unit = unitField((number) => actions.pickUnit(number));
  const widths = segments(outline.arcWidths.map((name) => [name, name]), (name) => actions.toggleWidths(name));
  const grid = segments([[true, "Heatmap"]], () => actions.toggleHeatmap());
  const player = wavePlayer(outline.waveCount, (wave) => actions.showWave?.(wave));
  const [bar, legend] = [element("div", "wb-toolbar"), element("div", "wb-legend")];
  if (outline.styles.length > 1) bar.append(styles.element);
  if (outline.colourings.length > 1) bar.append(element("label", "", "Colour by", menu));
  if (outline.hasValues) bar.append(element("label", "", "Unit", unit), grid.element);
  if (outline.arcWidths.length) bar.append(element("div", "wb-labelled", "Line width", widths.element));
  if (outline.waveCount > 1) bar.append(player.element);
  bar.append(legend);
  return { element: bar, actions, styles, menu, unit, widths, grid, legend, stop: player.stop };
}
