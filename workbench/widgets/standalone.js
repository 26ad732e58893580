// Run a widget's module with no kernel, against a model that only remembers its traits.
async function mount(el, source, traits) {
  const events = new EventTarget();
  const model = {
    get: (trait) => traits[trait],
    set(trait, value) {
      traits[trait] = value;
      events.dispatchEvent(new Event(`change:${trait}`));
    },
    on: (name, listener) => events.addEventListener(name, listener),
    off: (name, listener) => events.removeEventListener(name, listener),
    save_changes() {},
  };
  const address = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const { default: widget } = await import(address);
  URL.revokeObjectURL(address);
  await widget.render({ model, el });
}
