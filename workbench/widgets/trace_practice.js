// Practice: the student picks each action and is told why it is or is not right.
// `lesson` outlives the scene, which is replaced whenever the student leaves the traced path.

const newLesson = () => ({ firstTries: new Map(), feedback: null, label: "" });

function judge(scene, moment, player, choice, called) {
  const { lesson } = player;
  const accepted = ["right", "legal"].includes(choice.verdict);
  if (choice.verdict !== "legal" && !lesson.firstTries.has(moment.position)) {
    lesson.firstTries.set(moment.position, accepted);
  }
  lesson.feedback = { ...choice, called, position: moment.position + accepted };
  if (!accepted) return player.go(moment.position);
  lesson.label = "";
  take(scene, moment, player, choice);
}

function take(scene, { track, number, position, step }, player, choice) {
  if (choice.action !== step.action) {
    if (scene.live) return player.ask("force", number, choice.action, track.name);
    player.lesson.feedback.reason += ` This page cannot run again, so it goes on with ${step.action}.`;
  }
  player.go(position + 1);
}

function feedback(scene, moment, player) {
  const said = player.lesson.feedback;
  const box = element("div", "wb-feedback");
  box.role = "status";
  if (said?.position !== moment.position) return box;
  const note = element("div", `wb-note wb-is-${said.verdict}`, element("b", "", said.called), ` ${said.reason}`);
  if (said.verdict === "wrong" && scene.live && !said.taken) {
    const insist = () => {
      Object.assign(said, { position: moment.position + 1, taken: true });
      take(scene, moment, player, said);
    };
    note.append(" ", button("Take it anyway", insist, "See where this mistake leads", "wb-plain"));
  }
  box.append(note);
  return box;
}

function practice(scene, moment, player) {
  const { lesson } = player;
  const tries = [...lesson.firstTries.values()];
  const score = tries.length ? `${tries.filter(Boolean).length} of ${tries.length} right at the first try` : "";
  const tally = element("span", "wb-muted wb-tally", score);
  if (!moment.step) {
    const again = element("div", "wb-answers", button("Start again", player.restart), tally);
    return [section("practice", "Finished", again, feedback(scene, moment, player))];
  }

  // In an order of their own, since the network's would give the answer away.
  const choices = choicesOf(scene, moment.step);
  const moves = [...byMove(choices)].sort(([a], [b]) => a.localeCompare(b));
  const labels = [...new Set(choices.flatMap(({ label }) => label ?? []))].sort();
  const answer = (choice, called = choice.action) => judge(scene, moment, player, choice, called);
  const controls = element("div", "wb-answers");
  if (moves.length === 1 && labels.length) {
    for (const label of labels) {
      controls.append(button(label, () => answer(choices.find((choice) => choice.label === label)), "", "wb-answer"));
    }
  } else {
    const menu = element("select", "", new Option("any", ""), ...labels.map((label) => new Option(label, label)));
    menu.value = labels.includes(lesson.label) ? lesson.label : "";
    menu.onchange = () => (lesson.label = menu.value);
    for (const [move, own] of moves) {
      const pick = () => {
        const exact = own.find(({ label }) => label === menu.value);
        answer(exact ?? bestOf(own), exact?.action ?? move);
      };
      controls.append(button(move, pick, "", "wb-answer"));
    }
    if (labels.length) controls.append(element("label", "", "Label", menu));
  }
  // Digits are keys for the answers, unless the answers are digits themselves.
  const answers = [...controls.querySelectorAll(".wb-answer")];
  const literal = answers.some(({ textContent }) => /^\d$/.test(textContent));
  answers.forEach((each, index) => {
    if (literal) each.dataset.key = each.textContent;
    else if (index < 9) each.dataset.key = each.dataset.hint = index + 1;
    each.ariaLabel = each.textContent;
  });
  const advised = choices.find(({ action }) => action === moment.step.oracle);
  const giveUp = () => {
    if (!lesson.firstTries.has(moment.position)) lesson.firstTries.set(moment.position, false);
    answer(advised);
  };
  if (advised) controls.append(button("Show me", giveUp, "Take the oracle's action", "wb-plain"));
  controls.append(tally);
  return [section("practice", "Which action comes next?", controls, feedback(scene, moment, player))];
}
