// The controls above a tree. Each sets a trait, except for the waves, which are only played.

const WAVE_MILLISECONDS = 650;

function pushButton(label, action) {
  return Object.assign(element("button", "", label), { onclick: action });
}

// Buttons of which the one named by `press` is down.
function segments(choices, choose) {
  const buttons = choices.map(([name, label]) => pushButton(label, () => choose(name)));
  const press = (chosen) => buttons.forEach((button, k) => (button.ariaPressed = choices[k][0] === chosen));
  return { press, element: element("div", "wb-segments", ...buttons) };
}

function colourMenu(scene, choose) {
  const menu = element("select", "", ...scene.colourings.map(({ name }) => new Option(name, name)));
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
  const [button, reading] = [pushButton("Play", toggle), element("span", "wb-number")];
  let timer = 0;
  function go(wave, finished = false) {
    slider.value = wave;
    reading.textContent = `wave ${wave} of ${count}`;
    show(finished ? null : wave - 1);
  }
  function stop() {
    clearInterval(timer);
    timer = 0;
    button.textContent = "Play";
  }
  function advance() {
    if (slider.valueAsNumber < count) return go(slider.valueAsNumber + 1);
    stop();
    go(count, true);
  }
  function toggle() {
    if (timer) return stop();
    go(slider.valueAsNumber < count ? slider.valueAsNumber : 1);
    button.textContent = "Pause";
    timer = setInterval(advance, Math.min(WAVE_MILLISECONDS, 12000 / count));
  }
  slider.oninput = () => {
    stop();
    go(slider.valueAsNumber, slider.valueAsNumber === count);
  };
  go(count, true);
  return { stop, element: element("div", "wb-waves", button, slider, reading) };
}
