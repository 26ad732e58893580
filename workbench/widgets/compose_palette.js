// The palette: groups of blocks, and a box to search them.

function makePalette() {
  const search = element("input", "");
  Object.assign(search, { type: "search", placeholder: "Find a block", ariaLabel: "Find a block" });
  const list = element("div", "wb-offers");
  const nothing = element("div", "wb-muted", "No block has that name.");
  const offers = () => [...list.querySelectorAll("button:not([hidden])")];

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const group of list.querySelectorAll("section")) {
      const buttons = [...group.querySelectorAll("button")];
      for (const button of buttons) button.hidden = !button.textContent.toLowerCase().includes(wanted);
      group.hidden = buttons.every((button) => button.hidden);
    }
    nothing.hidden = offers().length > 0;
  }

  // The block whose name was typed whole, or else the first block that is not a recipe.
  function best() {
    const wanted = search.value.trim().toLowerCase();
    const blocks = offers().filter((button) => button.draggable);
    return wanted && (offers().find((button) => button.textContent.toLowerCase() === wanted) ?? blocks[0] ?? offers()[0]);
  }

  function draw(groups) {
    const sections = groups.map(([group, entries], place) => {
      const buttons = entries.map(([title, about]) => {
        const button = action(title, { do: "add", group, title });
        return Object.assign(button, { title: about, draggable: place > 0, tabIndex: -1 });
      });
      return element("section", "", element("div", "wb-heading", group), element("div", "wb-actions", ...buttons));
    });
    list.replaceChildren(...sections, nothing);
    filter();
  }

  const root = element("div", "wb-palette", search, list);
  root.setAttribute("role", "group");
  root.ariaLabel = "Palette";
  search.oninput = filter;
  root.onkeydown = (event) => {
    const inList = event.target !== search;
    const step = { ArrowDown: 1, ArrowUp: -1, ArrowRight: inList && 1, ArrowLeft: inList && -1 }[event.key];
    if (step) {
      const all = offers();
      (all[Math.min(all.indexOf(event.target) + step, all.length - 1)] ?? search).focus();
    } else if (event.key === "Enter") {
      const chosen = inList ? event.target : best();
      if (!chosen) return;
      chosen.dispatchEvent(new MouseEvent("click", { bubbles: true, shiftKey: event.shiftKey }));
      search.value = "";
      filter();
    } else return;
    event.preventDefault();
  };
  return { root, search, draw };
}
