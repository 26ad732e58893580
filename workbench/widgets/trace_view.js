// Play a trace that Python has sent whole. Only a request to run it again waits for a kernel.

const STEP_MS = 700;
const SETTLE_MS = 250; // the kernel hears of the position once it has stopped changing
const ICONS = {
  start: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 5 8l5.5 5.5 1.4-1.4L7.8 8l4.1-4.1z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 2.5 11 8l-5.5 5.5-1.4-1.4L8.2 8 4.1 3.9z",
  end: "M11 3h2v10h-2zM3 3v10l7-5z",
};

const icon = (name) => vector("svg", { viewBox: "0 0 16 16" }, vector("path", { d: ICONS[name] }));

function iconButton(name, words, key, action) {
  return Object.assign(button(icon(name), action, `${words} (${key})`, "wb-icon"), { ariaLabel: words });
}

// Put every component's steps on one line of time, and one more moment after the last.
function unpack(text) {
  const scene = JSON.parse(text);
  const moments = [];
  scene.tracks.forEach((track, index) => {
    Object.assign(track, { index, start: moments.length });
    track.steps.forEach((step, number) => moments.push({ track, number, step, position: moments.length }));
  });
  const last = scene.tracks.at(-1);
  moments.push({ track: last, number: last.steps.length, position: moments.length });
  const source = ([, name, number]) => {
    const track = scene.tracks.find((each) => each.name === name);
    return track?.steps[number] && moments[track.start + number];
  };
  const disagreements = moments.filter(({ step }) => step?.disagrees).map(({ position }) => position);
  const advised = scene.tracks.filter(({ steps }) => steps.some(({ oracle, choices }) => oracle && choices[0].length > 1));
  return { ...scene, moments, source, disagreements, advised: advised.length ? advised : null };
}

function transport(scene, player) {
  const last = scene.moments.length - 1;
  const play = iconButton("play", "Play", "Space", player.playOrPause);
  const slider = Object.assign(element("input"), { type: "range", min: 0, max: last, ariaLabel: "Step" });
  slider.oninput = () => player.go(slider.valueAsNumber);
  const count = element("span", "wb-where");
  const buttons = element(
    "div",
    "wb-segments",
    iconButton("start", "Start", "Home", () => player.go(0)),
    iconButton("back", "Step back", "←", () => player.go(player.position - 1)),
    play,
    iconButton("forward", "Step forward", "→", () => player.go(player.position + 1)),
    iconButton("end", "End", "End", () => player.go(last)),
  );

  function update({ track, number, step, position }) {
    slider.value = position;
    const where = step ? `step ${number} of ${track.steps.length}` : "finished";
    slider.ariaValueText = `${track.name}, ${where}`;
    count.replaceChildren(element("b", "", track.name), ` ${where}`);
    if (play.ariaLabel !== (player.playing ? "Pause" : "Play")) {
      play.ariaLabel = player.playing ? "Pause" : "Play";
      play.replaceChildren(icon(player.playing ? "pause" : "play"));
    }
  }
  return { el: element("div", "wb-transport", buttons, slider, count), update };
}

function modes(scene, player) {
  const el = element("div", "wb-modes");
  const guides = ["model", "oracle"].map((guide) => {
    const choose = button(guide === "model" ? "Model" : "Oracle", () => player.ask("follow", guide));
    choose.ariaPressed = guide === scene.follows;
    choose.disabled = !scene.canFollow.includes(guide);
    if (choose.disabled) choose.title = guide === "model" ? "There is no network here" : "The oracle needs a gold answer";
    return choose;
  });
  if (scene.live) el.append(element("span", "wb-muted", "Follow"), element("div", "wb-segments", ...guides));
  else el.append(element("span", "wb-muted", `Follows the ${scene.follows}`));

  const about = scene.advised ? "Pick each action yourself" : "Practice needs a gold answer";
  const practise = button("Practice", () => player.practise(!player.practising), about);
  practise.disabled = !scene.advised;
  const { disagreements } = scene;
  const first = button("First disagreement", () => player.go(disagreements[0]), "Where the oracle first objects");
  const next = button("Next", player.nextDisagreement, "The next disagreement (D)");
  next.ariaLabel = "Next disagreement";
  next.hidden = disagreements.length < 2;
  const verdict = element("span", "wb-muted", scene.advised ? "No disagreement with the oracle" : "");
  el.append(practise, element("div", "wb-objections", disagreements.length ? element("div", "wb-segments", first, next) : verdict));
  if (scene.live && scene.moments.some(({ step }) => step?.forced)) {
    el.append(button("Undo force", () => player.ask("undo"), "Take back the last forced action"));
  }
  return { el, update: () => (practise.ariaPressed = player.practising) };
}

function build(scene, player) {
  const parts = [modes, picture, stackAndBuffer, transport, timeline].map((part) => part(scene, player));
  const details = element("div", "wb-step-details");
  const sentence = Object.assign(element("div", "wb-input", scene.title), { dir: scene.rightToLeft ? "rtl" : "ltr" });
  const card = element("div", "wb-card", ...parts.map(({ el }) => el), details);
  const notes = scene.notes.map((note) => element("div", "wb-note", note));
  player.root.replaceChildren(sentence, factList(scene.facts), player.alert, card, ...notes);
  return (moment) => {
    for (const part of parts) part.update(moment);
    details.replaceChildren(...(player.practising ? practice : stepDetails)(scene, moment, player));
  };
}

// What a key does, or nothing if it is not ours.
function command(event, scene, player) {
  const { track, number } = scene.moments[player.position];
  const by = (steps) => () => player.go(player.position + steps * (event.shiftKey ? 10 : 1));
  const lane = (offset) => () => {
    const other = scene.tracks[track.index + offset];
    const share = Math.min(number, track.steps.length - 1) / track.steps.length;
    if (other) player.go(other.start + Math.floor(share * other.steps.length));
  };
  const answer = [...player.root.querySelectorAll("[data-key]")].find(({ dataset }) => dataset.key === event.key);
  if (answer) return answer.onclick;
  return {
    ArrowLeft: by(-1),
    ArrowRight: by(1),
    ArrowUp: lane(-1),
    ArrowDown: lane(1),
    Home: () => player.go(0),
    End: () => player.go(Infinity),
    d: player.nextDisagreement,
    " ": event.target.matches("button") ? null : player.playOrPause,
  }[event.key === "D" ? "d" : event.key];
}

function render({ model, el }) {
  const root = element("div", "wb wb-trace tex2jax_ignore mathjax_ignore");
  Object.assign(root, { tabIndex: 0, role: "group", ariaLabel: "Trace. The arrow keys step, and Space plays." });
  keepKeys(root);
  el.replaceChildren(root);
  const alert = Object.assign(element("div", "wb-error"), { role: "alert" });
  let scene, draw, ticker, settling;

  // Redrawing removes the button that was pressed, and the keys would go to the notebook with it.
  function keepingFocus(change) {
    const focused = root.contains(document.activeElement);
    change();
    if (focused && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  }

  function show(position) {
    if (!scene) return;
    player.position = Math.max(0, Math.min(position, scene.moments.length - 1));
    if (player.position === scene.moments.length - 1) pause();
    player.practising = Boolean(model.get("practice") && scene.advised);
    root.classList.toggle("wb-practising", player.practising);
    for (const part of root.querySelectorAll(".wb-pointed")) part.classList.remove("wb-pointed");
    keepingFocus(() => draw(scene.moments[player.position]));
  }

  function report() {
    clearTimeout(settling);
    model.set("position", player.position);
    model.save_changes();
  }

  function move(position) {
    show(position);
    clearTimeout(settling);
    settling = setTimeout(report, SETTLE_MS);
  }

  function pause() {
    clearInterval(ticker);
    player.playing = false;
  }

  const player = {
    root,
    alert,
    shown: {}, // the optional parts that are open
    lesson: newLesson(),
    go(position) {
      pause();
      move(position);
    },
    playOrPause() {
      if (player.playing) return player.go(player.position);
      player.playing = true;
      ticker = setInterval(() => move(player.position + 1), STEP_MS);
      move(player.position < scene.moments.length - 1 ? player.position : scene.tracks.at(-1).start);
    },
    nextDisagreement() {
      const found = scene.disagreements.find((position) => position > player.position) ?? scene.disagreements[0];
      if (found !== undefined) player.go(found);
    },
    toggle(name) {
      player.shown[name] = !player.shown[name];
      show(player.position);
    },
    practise(on) {
      const { track } = scene.moments[player.position];
      player.lesson = newLesson();
      if (on) player.go((scene.advised.find(({ index }) => index >= track.index) ?? scene.advised.at(-1)).start);
      model.set("practice", on);
      report();
    },
    restart() {
      player.practise(true);
      if (scene.live) player.ask("follow", scene.follows);
    },
    ask(what, ...given) {
      pause();
      report();
      root.ariaBusy = true;
      model.send({ do: what, with: given, turn: scene.turn });
    },
  };

  function showError() {
    alert.textContent = model.get("error");
    alert.hidden = !model.get("error");
    root.ariaBusy = false;
  }

  function rebuild() {
    pause();
    clearTimeout(settling);
    const before = scene;
    scene = model.get("scene") ? unpack(model.get("scene")) : null;
    if (scene?.input !== before?.input) player.lesson = newLesson();
    keepingFocus(() => {
      if (scene) draw = build(scene, player);
      else root.replaceChildren(element("div", "wb-empty", "No trace to play yet."));
    });
    showError();
    show(model.get("position"));
  }

  root.onkeydown = (event) => {
    const ours = scene && !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select"));
    const action = ours && command(event, scene, player);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  rebuild();
  // A view is built before it has a size, and cannot scroll to the current word until it has one.
  let width = 0;
  const sized = new ResizeObserver(() => {
    if (!width && root.clientWidth) requestAnimationFrame(() => show(player.position));
    width = root.clientWidth;
  });
  sized.observe(root);
  const stops = [
    follow(model, "scene", rebuild),
    follow(model, "position", () => model.get("position") !== player.position && show(model.get("position"))),
    follow(model, "practice", () => show(player.position)),
    follow(model, "error", showError),
  ];
  return () => {
    pause();
    clearTimeout(settling);
    sized.disconnect();
    stops.forEach((stop) => stop());
  };
}
