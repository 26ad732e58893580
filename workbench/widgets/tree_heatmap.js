// One value as a grid with a row for each node and a column for each unit.

function heatmap(scene, tree, value, pick) {
  const count = tree.names.length;
  const canvas = Object.assign(element("canvas"), { width: value.width, height: count });
  const context = canvas.getContext("2d");
  value.numbers.forEach((number, index) => {
    context.fillStyle = unitFill(scene, value, number) ?? "transparent";
    context.fillRect(index % value.width, Math.floor(index / value.width), 1, 1);
  });
  const names = tree.names.map((name, node) => {
    const label = element("div", "wb-name", element("bdi", "", node < tree.wordCount ? name : phrase(tree, node)));
    label.onclick = () => pick(node);
    return label;
  });
  const [rowMark, columnMark] = [element("div", "wb-row-mark"), element("div", "wb-column-mark")];
  const invitation = "Click a cell to select its node and colour the tree by its unit.";
  const reading = element("span", "wb-muted wb-reading", invitation);
  const cellAt = (event) => [
    partAt(event.offsetY, canvas.clientHeight, count),
    partAt(event.offsetX, canvas.clientWidth, value.width),
  ];
  canvas.onmousemove = (event) => {
    const [node, unit] = cellAt(event);
    const number = value.numbers[node * value.width + unit];
    const said = `, unit ${unit}: ${Number.isNaN(number) ? "none" : brief(number)}`;
    reading.replaceChildren(element("bdi", "", tree.names[node]), said);
  };
  canvas.onmouseleave = () => reading.replaceChildren(invitation);
  canvas.onclick = (event) => pick(...cellAt(event));
  const title = element("span", "wb-heading", `${value.name}: ${count} nodes × ${value.width} units`);
  const cells = element("div", "wb-cells", canvas, rowMark, columnMark);
  const grid = element("div", "wb-grid", element("div", "", ...names), cells);
  const scroller = element("div", "wb-scroller", grid);

  // A node or unit of -1 marks nothing.
  function mark(node, unit) {
    names.forEach((label, index) => label.classList.toggle("wb-marked", index === node));
    [rowMark.hidden, columnMark.hidden] = [node < 0, unit < 0 || unit >= value.width];
    Object.assign(rowMark.style, { top: `${(100 * node) / count}%`, height: `${100 / count}%` });
    Object.assign(columnMark.style, { left: `${(100 * unit) / value.width}%`, width: `${100 / value.width}%` });
    if (node >= 0) reveal(scroller, names[node]);
  }
  const caption = element("div", "wb-heatmap-title", title, scaleKey(scene, value), reading);
  return { value, mark, element: element("div", "wb-heatmap", caption, scroller) };
}

// Scroll a frame, and not the page, so that a part of it is in sight.
function reveal(frame, part) {
  const [box, bounds] = [part.getBoundingClientRect(), frame.getBoundingClientRect()];
  if (box.left < bounds.left || box.right > bounds.right) {
    frame.scrollLeft += (box.left + box.right - bounds.left - bounds.right) / 2;
  }
  if (box.top < bounds.top || box.bottom > bounds.bottom) {
    frame.scrollTop += (box.top + box.bottom - bounds.top - bounds.bottom) / 2;
  }
}
