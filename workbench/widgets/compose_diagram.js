// Draw a design. Whatever can be selected has data-id and the role treeitem.

const NO_DIAGRAM = {
  empty: "The design is empty. Click a recipe, or add blocks: an input, a cell, Root and a head.",
  pipeline: "The model is a pipeline, whose components are edited in Python. Click a recipe to compose another design.",
};

function selectable(made, id, label) {
  made.dataset.id = id;
  made.tabIndex = -1;
  made.setAttribute("role", "treeitem");
  made.setAttribute("aria-label", label);
  return made;
}

function action(words, command, label = null) {
  const made = element("button", "", words);
  made.type = "button";
  made.dataset.command = JSON.stringify(command);
  if (label) made.title = made.ariaLabel = label;
  return made;
}

function measures({ gives, parameters }) {
  return [element("span", "wb-type", gives), element("span", "wb-size", parameters)];
}

// The part of a block that is clicked and dragged.
function handle(block, className, ...content) {
  const label = [block.title, block.summary].filter(Boolean).join(" ");
  const made = selectable(element("div", className, ...content), block.id, label);
  made.draggable = true;
  const size = block.parameters && `${block.parameters} parameters`;
  made.title = [block.gives && `gives ${block.gives}`, size].filter(Boolean).join(", ");
  if (block.open !== null) made.setAttribute("aria-expanded", block.open);
  if (block.misfit) {
    made.setAttribute("aria-invalid", "true");
    made.prepend(element("span", "wb-mark", "!"));
  }
  return made;
}

function naming(block) {
  const verb = block.open ? "Close" : "Open";
  const opener = action(verb, { do: "toggle", at: block.id }, `${verb} ${block.title}`);
  opener.tabIndex = -1;
  const summary = block.summary ? element("span", "wb-arguments", block.summary) : null;
  return [element("b", "", block.title), summary, block.open === null ? null : opener];
}

function drawChain(blocks) {
  return element("div", "wb-chain", ...blocks.map(drawBlock));
}

function drawSlot(slot) {
  if (slot.name === null) return drawChain(slot.blocks);
  const name = selectable(element("div", "wb-slot-name", slot.name), slot.id, slot.name);
  const remove = action("×", { do: "remove", at: slot.id }, `Remove ${slot.name}`);
  remove.tabIndex = -1;
  const end = element("div", "wb-slot-end", ...measures(slot), remove);
  const row = element("div", "wb-slot", name, drawChain(slot.blocks), end);
  row.dataset.slot = slot.id;
  return row;
}

function drawBlock(block) {
  const chains = () => block.slots.map((slot) => drawChain(slot.blocks));
  if (block.kind === "card") {
    const head = handle(block, "wb-head", element("span", "wb-naming", ...naming(block)), ...measures(block));
    const body = block.slots.length ? element("div", "wb-body", ...block.slots.map(drawSlot)) : null;
    return element("div", "wb-stage", head, body);
  }
  if (block.kind === "branches") {
    return element("div", "wb-group wb-branches", handle(block, "wb-sign", "AllOf"), ...chains());
  }
  if (block.kind === "sum") {
    const parts = chains();
    const [left, right] = block.numbers.map((number) => number ?? parts.shift());
    return element("div", "wb-group", left, handle(block, "wb-sign", block.sign), right);
  }
  return handle(block, block.kind === "use" ? "wb-chip wb-use" : "wb-chip", ...naming(block));
}

function drawProblem({ words, repairs }) {
  const buttons = repairs.map((title) => action(title, { do: "repair", title }));
  // An indented paragraph is a table of the two sides.
  const paragraphs = words.split("\n\n").map((text) => element(text.startsWith("  ") ? "pre" : "p", "", text));
  const fixes = buttons.length ? element("div", "wb-actions", ...buttons) : null;
  const made = element("div", "wb-error wb-problem", ...paragraphs, fixes);
  made.setAttribute("role", "alert");
  return made;
}

function drawDiagram({ blocks = [], problem, status }) {
  if (!blocks.length) {
    return [element("div", "wb-empty", NO_DIAGRAM[status] ?? "Checking the design…")];
  }
  const stages = blocks.map(drawBlock);
  if (problem) stages[problem.under].append(drawProblem(problem));
  const header = element("div", "wb-captions", ...["block", "gives", "parameters"].map((name) => element("span", "", name)));
  return [header, element("div", "wb-flow", ...stages)];
}
