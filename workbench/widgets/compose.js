// The design editor. It draws what Python sends, and turns clicks, drags and keys into commands.

const VERDICTS = {
  fits: ["wb-right", "fits"],
  misfit: ["wb-wrong", "does not fit"],
  headless: ["wb-stopped", "needs a head, such as Classify"],
};

function keyCommand(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo", x: "cut", c: "copy", v: "paste" }[key];
    return name && { do: name };
  }
  const by = { arrowup: -1, arrowleft: -1, arrowdown: 1, arrowright: 1 }[key];
  if (by && event.altKey) return { do: "shift", by };
  return key === "delete" || key === "backspace" ? { do: "remove" } : null;
}

// Left and right go through everything; up and down go by whole rows.
function neighbour(canvas, current, key) {
  const all = [...canvas.querySelectorAll("[data-id]")];
  const byRow = key === "ArrowUp" || key === "ArrowDown";
  const stops = all.filter((item) => item === current || !byRow || item.matches(".wb-head, .wb-slot-name"));
  const place = stops.indexOf(current);
  const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[key];
  if (step) return stops[Math.max(0, place + step)] ?? current;
  return { Home: all[0], End: all.at(-1) }[key];
}

// Where a dragged block would land: beside a block, at the end of a slot, or at the very end.
function landing(event) {
  const block = event.target.closest("[data-id][draggable]");
  if (!block) {
    const slot = event.target.closest("[data-slot]");
    const stage = !slot && event.target.closest(".wb-stage")?.firstElementChild;
    return { on: slot || stage || event.currentTarget, to: slot?.dataset.slot ?? stage?.dataset?.id ?? null, after: true };
  }
  const box = block.getBoundingClientRect();
  const share = block.matches(".wb-head") ? (event.clientY - box.top) / box.height : (event.clientX - box.left) / box.width;
  return { on: block, to: block.dataset.id, after: share > 0.5 };
}

function enableDragging(root, canvas, send) {
  let dragged = null;
  const unmark = () => root.querySelector("[data-drop]")?.removeAttribute("data-drop");
  root.ondragstart = (event) => {
    const { id, command } = event.target.dataset ?? {};
    dragged = id ? { do: "move", at: id } : command && JSON.parse(command);
    event.dataTransfer.setData("application/x-workbench-block", "");
  };
  root.ondragend = () => {
    dragged = null;
    unmark();
  };
  canvas.ondragleave = unmark;
  canvas.ondragover = canvas.ondrop = (event) => {
    if (!dragged) return;
    event.preventDefault();
    event.stopPropagation();
    unmark();
    const { on, to, after } = landing(event);
    if (event.type === "drop") send({ ...dragged, to, after });
    else on.dataset.drop = after ? "after" : "before";
  };
}

function render({ model, el }) {
  const palette = makePalette();
  const canvas = element("div", "wb-canvas");
  const details = element("div", "wb-selection");
  const verdict = element("div", "wb-verdict");
  const refusal = element("div", "wb-error");
  const [undo, redo] = [action("Undo", { do: "undo" }), action("Redo", { do: "redo" })];
  const clear = action("Clear", { do: "clear" });
  const bar = element("div", "wb-editor-bar", element("div", "wb-actions", undo, redo, clear), verdict);
  const root = element("div", "wb wb-editor tex2jax_ignore mathjax_ignore",
    element("div", "wb-editor-grid", palette.root, element("div", "wb-middle", bar, refusal, canvas), details));
  keepKeys(root);
  canvas.setAttribute("role", "tree");
  canvas.tabIndex = 0;
  canvas.ariaLabel = "Design";
  details.setAttribute("role", "group");
  details.ariaLabel = "Selection";
  verdict.setAttribute("role", "status");
  refusal.setAttribute("role", "alert");
  el.append(root);

  let selected = null;
  let awaited = null; // the last command's token, until Python has heard it
  let drawnDetails;
  let pressed = false;
  const current = () => [...canvas.querySelectorAll("[data-id]")].find((item) => item.dataset.id === selected);

  function send(command) {
    awaited = Math.random();
    root.ariaBusy = "true";
    model.send({ ...command, token: awaited });
  }

  function highlight(takeFocus) {
    const item = current();
    for (const other of canvas.querySelectorAll("[aria-selected]")) other.removeAttribute("aria-selected");
    item?.setAttribute("aria-selected", "true");
    if (!takeFocus) return;
    (item ?? canvas).focus({ preventScroll: true });
    if (!item) return;
    const [box, frame] = [item.getBoundingClientRect(), canvas.getBoundingClientRect()];
    canvas.scrollTop += Math.max(0, box.bottom + 8 - frame.bottom) - Math.max(0, frame.top + 8 - box.top);
  }

  function select(id) {
    selected = id;
    highlight(true);
    send({ do: "select", at: id });
  }

  function showDiagram() {
    const diagram = model.get("diagram");
    const hadFocus = canvas.contains(document.activeElement);
    canvas.replaceChildren(...drawDiagram(diagram));
    const [tone, words] = VERDICTS[diagram.status] ?? [];
    verdict.replaceChildren(diagram.size ?? "", words ? element("span", `wb-badge ${tone}`, words) : "");
    clear.disabled = !diagram.blocks?.length;
    highlight(hadFocus);
  }

  function showState() {
    const state = model.get("state");
    if (state.token === awaited) awaited = null;
    // A button that was replaced while pressed would lose its click.
    if (awaited !== null || pressed) return;
    selected = state.details?.id ?? null;
    const hadFocus = root.contains(document.activeElement);
    [undo.disabled, redo.disabled] = [!state.undo, !state.redo];
    refusal.textContent = state.refusal ?? "";
    refusal.hidden = !state.refusal;
    const wanted = JSON.stringify([state.details, state.refusal && state.token]);
    const keptFocus = wanted === drawnDetails || redrawDetails(details, state.details, send);
    drawnDetails = wanted;
    const active = document.activeElement;
    highlight(hadFocus && (!keptFocus || active.disabled || active === document.body || canvas.contains(active)));
    root.ariaBusy = "false";
  }

  function release() {
    if (pressed) setTimeout(showState);
    pressed = false;
  }

  details.onpointerdown = () => (pressed = true);
  details.onpointerup = details.onpointerleave = details.oninput = release;
  canvas.onpointerdown = (event) => {
    const item = event.target.closest("[data-id]");
    if (event.button !== 0 || event.target.closest("button, .wb-problem")) return;
    if (item || event.target.closest(".wb-stage") === null) select(item?.dataset.id ?? null);
  };
  canvas.ondblclick = (event) => {
    if (event.target.closest("[aria-expanded]") && !event.target.closest("button")) send({ do: "toggle" });
  };
  root.onclick = (event) => {
    const written = event.target.closest("[data-command]")?.dataset.command;
    if (!written) return;
    const command = JSON.parse(written);
    send(command.do === "add" && event.shiftKey ? { ...command, do: "replace" } : command);
    if (command.do === "add") highlight(true);
  };
  root.onkeydown = (event) => {
    if (event.defaultPrevented) return;
    const onItem = canvas.contains(event.target) && !event.target.matches("button");
    const command = keyCommand(event);
    const next = onItem && neighbour(canvas, current(), event.key);
    if (event.key === "Escape") onItem ? select(null) : highlight(true);
    else if (event.target.matches("input, select")) return;
    else if (command && (onItem || command.do === "undo" || command.do === "redo")) send(command);
    else if (event.key === "/") palette.search.focus();
    else if (next) select(next.dataset.id);
    else if (onItem && event.key === " ") send({ do: "toggle" });
    else if (onItem && event.key === "Enter") {
      const first = details.querySelector("input:enabled, select, button");
      first?.focus();
      first?.select?.();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };
  enableDragging(root, canvas, send);

  const showOffers = () => palette.draw(model.get("offers"));
  const views = { offers: showOffers, diagram: showDiagram, state: showState };
  const stops = Object.entries(views).map(([trait, show]) => (show(), follow(model, trait, show)));
  return () => stops.forEach((stop) => stop());
}
