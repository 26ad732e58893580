// Show markup that Python has escaped, and tell Python which part was picked.

function render({ model, el }) {
  const root = element("div", "wb tex2jax_ignore mathjax_ignore");
  keepKeys(root);
  el.replaceChildren(root);
  const partAt = (event) => event.target.closest("[data-pick]");
  const pick = (part) => part && model.send(part.dataset.pick.split(" ").map(Number));
  root.onclick = (event) => pick(partAt(event));
  root.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.stopPropagation();
    pick(partAt(event));
  };
  function draw() {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.pick;
    root.innerHTML = model.get("html");
    el.classList.toggle("wb-blank", !model.get("html"));
    if (focused) root.querySelector(`[data-pick="${focused}"]`)?.focus({ preventScroll: true });
  }
  draw();
  return follow(model, "html", draw);
}
