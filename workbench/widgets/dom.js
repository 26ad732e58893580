// Make an element. Strings among the children become text, never markup.
function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

function button(words, action, title = "", className = "") {
  return Object.assign(element("button", className, words), { onclick: action }, title && { title });
}

// Follow a trait until the returned function is called.
function follow(model, trait, listener) {
  model.on(`change:${trait}`, listener);
  return () => model.off(`change:${trait}`, listener);
}

// JupyterLab takes keys such as D, D for the notebook, unless the focused element itself opts out.
function keepKeys(root) {
  root.addEventListener("focusin", (event) => (event.target.dataset.lmSuppressShortcuts = "true"));
}
