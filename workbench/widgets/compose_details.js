// The selection's details: its types, its settings, and what can be done to it.

const KEYS = [
  ["↑ ↓ ← →", "select"],
  ["Alt ↑ ↓", "move"],
  ["/", "find a block, and Enter adds it"],
  ["Enter", "settings"],
  ["Space", "open a prebuilt block"],
  ["Delete", "remove"],
  ["Ctrl X C V", "cut, copy, paste"],
  ["Ctrl Z Y", "undo, redo"],
];

function drawField({ name, kind, value, choices, hints }, change) {
  const input = element(kind === "choice" ? "select" : "input", "");
  if (kind === "choice") input.append(...choices.map((choice) => new Option(choice || "automatic", choice)));
  if (kind === "tick") Object.assign(input, { type: "checkbox", checked: value });
  else input.value = input.dataset.drawn = value;
  Object.assign(input, { name, ariaLabel: name, disabled: kind === "fixed", spellcheck: false });
  const commit = () => {
    if (input.value === input.dataset.drawn) return;
    if (kind !== "tick") input.dataset.drawn = input.value;
    change(name, kind === "tick" ? input.checked : input.value);
  };
  input.onchange = commit;
  if (kind === "text") {
    // Text that a redraw has put back fires no change event.
    input.onblur = commit;
    input.onkeydown = (event) => void (event.key === "Enter" && commit());
  }
  const label = element("label", "wb-setting", element("span", "", name), input);
  if (hints) {
    const list = element("datalist", "", ...hints.map((hint) => new Option(hint)));
    list.id = `wb-hints-${Math.random().toString(36).slice(2)}`;
    input.setAttribute("list", list.id);
    label.append(list);
  }
  return label;
}

function choices(heading, titles = [], command) {
  if (!titles.length) return null;
  const buttons = titles.map((title) => action(title, { do: command, title }));
  const made = element("section", "", element("div", "wb-heading", heading), element("div", "wb-actions", ...buttons));
  made.setAttribute("role", "group");
  made.ariaLabel = heading;
  return made;
}

function drawDetails(details, send) {
  if (!details) {
    const help = "Click a block to change it. A block from the palette goes after the selected one, or wherever you drag it.";
    const keys = KEYS.flatMap(([keys, effect]) => [element("dt", "", keys), element("dd", "", effect)]);
    return [element("p", "wb-muted", help), element("div", "wb-heading", "Keys"), element("dl", "", ...keys)];
  }
  const change = (name, value) => send({ do: "set", at: details.id, name, value });
  const facts = details.facts.flatMap(([name, text]) => [element("dt", "", name), element("dd", "wb-type", text)]);
  const moves = [action("Earlier", { do: "shift", by: -1 }), action("Later", { do: "shift", by: 1 })];
  const buttons = [
    action("Remove", { do: "remove" }),
    ...(details.moves ? moves : []),
    details.unwraps ? action("Unnest", { do: "unwrap" }) : null,
    ...(details.adds ?? []).map((title) => action(`Add ${title}`, { do: "add_slot", title })),
  ];
  return [
    element("div", "", element("div", "wb-title", details.title), element("p", "wb-muted", details.about)),
    facts.length ? element("dl", "", ...facts) : null,
    details.fields.length ? element("div", "wb-settings", ...details.fields.map((field) => drawField(field, change))) : null,
    element("div", "wb-actions", ...buttons),
    choices("Swap for", details.swaps, "swap"),
    choices("Nest in", details.containers, "wrap"),
  ].filter(Boolean);
}

// Draw anew, without taking the focus or half-typed text from the user.
function redrawDetails(holder, details, send) {
  const active = holder.contains(document.activeElement) ? document.activeElement : null;
  const same = holder.dataset.about === details?.id;
  const typing = active?.name && same && active.value !== (active.dataset.drawn ?? active.value);
  const [start, end] = [active?.selectionStart, active?.selectionEnd];
  if (active) active.onchange = active.onblur = null;
  holder.replaceChildren(...drawDetails(details, send));
  holder.dataset.about = details?.id;
  if (!active) return true;
  const twin = [...holder.querySelectorAll("input, select, button")].find((other) =>
    active.name ? other.name === active.name : other.dataset.command === active.dataset.command);
  twin?.focus({ preventScroll: true });
  if (typing && twin) twin.value = active.value;
  if (twin && typeof start === "number") twin.setSelectionRange(start, end);
  return Boolean(twin);
}
